/* Part of <poolproof/backend.h>: a cache of a convolution's packed weights and indirection tables.
 *
 * Capabilities that an adapter declares:
 *   cache.shared       it offers the scope in which all threads see the same entries
 *   cache.thread       it offers the scope in which each thread has its own
 *   cache.key          it makes its own key from the request; a plain map is given one instead
 *   cache.key.address  that key follows the contents of the weights and bias, which may therefore
 *                      be rewritten in place; otherwise no address is ever used for other contents
 *   cache.once         racing misses on one key build once
 *   cache.bounded      it honours `budget` or `max_entries`
 * Having `clear` or `invalidate` gives the capability cache.clear or cache.invalidate. */
#ifndef POOLPROOF_BACKEND_CACHE_H
#define POOLPROOF_BACKEND_CACHE_H

typedef struct pp_backend_cache_options {
    size_t size;
    bool thread_scope;
    /* One limit on the unpinned entries of all threads, in two units: honour whichever the library
     * counts in. Both are 0 for no limit, and always without cache.bounded. */
    size_t budget; /* bytes of values; the library may count its own overhead too */
    size_t max_entries;
} pp_backend_cache_options;

typedef enum pp_backend_cache_kind {
    /* Floats. For each `tile` output channels: their biases, then their weights for each tap and
     * input channel. The last tile is filled with zeros. */
    PP_BACKEND_CACHE_WEIGHTS = 0,
    /* A uintptr_t for each output pixel and tap: 1 plus twice the index of the first float that it
     * reads in the input, or the address of `input_channels` zeros where it falls in the padding.
     */
    PP_BACKEND_CACHE_TABLE = 1,
} pp_backend_cache_kind;

/* What a build makes. It belongs to the library until that calls `release(data)`, once, on any
 * thread. The library hands out `data` itself, never a copy. The build sets every field, so this
 * struct never grows. */
typedef struct pp_backend_cache_value {
    size_t size;
    void *data;
    size_t bytes;
    void (*release)(void *data);
} pp_backend_cache_value;

/* Two requests are equal when all from `kind` to `padding_width` is, comparing the weights and bias
 * by their bytes. Fields of the other kind are zero, and the struct's padding bytes are arbitrary.
 * The request and all that it points to last only for the call. */
typedef struct pp_backend_cache_request {
    size_t size;
    pp_backend_cache_kind kind;
    uint32_t device; /* only a label: no driver is involved */
    uint32_t input_channels;
    uint32_t kernel_height, kernel_width;
    uint32_t dilation_height, dilation_width;

    /* For weights. */
    uint32_t output_channels;
    uint32_t tile;
    bool flipped;         /* the taps are packed in reverse order */
    const float *weights; /* [output channel][kernel row][kernel column][input channel] */
    const float *bias;    /* [output channel], or null */

    /* For a table. */
    uint32_t input_height, input_width;
    uint32_t stride_height, stride_width;
    uint32_t padding_height, padding_width;
    const float *input; /* this call's image, [row][column][channel]; no value depends on it */

    /* Without cache.key: bytes that are equal exactly when requests are. Otherwise null. */
    const void *key;
    size_t key_size;

    /* On a miss, call one of these two, on any thread, and pass on an error that it returns.
     * `build` makes the whole value. `zeros` is the library's own pad buffer for a table to point
     * into; a library that has none passes null. */
    pp_backend_status (*build)(const struct pp_backend_cache_request *request, const float *zeros,
                               pp_backend_cache_value *value);
    /* `allocate` leaves the contents to a library that lays them out by itself, as above. */
    pp_backend_status (*allocate)(const struct pp_backend_cache_request *request,
                                  pp_backend_cache_value *value);
    void *context; /* for those two; a copy of the request does as well as the original */
} pp_backend_cache_request;

/* Any thread may call any function, and several may use one cache at once. */
typedef struct pp_backend_cache {
    pp_backend_component component;
    pp_backend_status (*create)(const pp_backend_cache_options *options, void **cache);
    /* No other call is in progress and no pin is held, but threads that used the cache may live on
     * or be exiting. */
    pp_backend_status (*destroy)(void *cache);
    /* Sets `*data` to a built value's, and `*pin` to whatever `release` needs. */
    pp_backend_status (*get)(void *cache, const pp_backend_cache_request *request,
                             const void **data, void **pin);
    /* In shared scope any thread may release a pin. In thread scope the shipped scenarios release
     * each on the thread that got it. */
    pp_backend_status (*release)(void *cache, void *pin);

    /* The rest are optional. */

    /* Drops the entries of all threads. Pinned values stay until they are released. */
    pp_backend_status (*clear)(void *cache);
    /* Does so for one device, whose context has been reset. A build that is under way counts too.
     */
    pp_backend_status (*invalidate)(void *cache, uint32_t device);
} pp_backend_cache;

#endif
