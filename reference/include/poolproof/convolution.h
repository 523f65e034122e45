/* The two things that a convolution kernel wants cached: its weights, packed with their bias, and
 * an indirection table that says where each tap of each output pixel reads its input. */
#ifndef POOLPROOF_CONVOLUTION_H
#define POOLPROOF_CONVOLUTION_H

#include <poolproof/cache.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A two-dimensional convolution of one image, which is laid out [row][column][channel]. Only
 * `device` and the padding may be 0. */
typedef struct pp_convolution {
    /* Both packed weights and tables depend on these. */
    uint32_t device; /* the tag of its entries */
    uint32_t input_channels;
    uint32_t kernel_height, kernel_width;
    uint32_t dilation_height, dilation_width;

    /* Only packed weights depend on these, and on every byte of the two arrays. */
    uint32_t output_channels;
    uint32_t tile;        /* how many output channels the kernel computes at once */
    bool flipped;         /* the taps are taken in reverse order */
    const float *weights; /* [output channel][kernel row][kernel column][input channel] */
    const float *bias;    /* [output channel]; null for zeros */

    /* Only tables depend on these. */
    uint32_t input_height, input_width;
    uint32_t stride_height, stride_width;
    uint32_t padding_height, padding_width; /* on each side */
} pp_convolution;

/* A cell of an indirection table. It holds no address of an input, so one table serves them all. */
typedef uintptr_t pp_convolution_tap;

/* Returns the `input_channels` floats that `tap` reads: a pixel of `input`, or zeros. */
static inline const float *pp_convolution_pixel(pp_convolution_tap tap, const float *input) {
    return tap & 1 ? input + (tap >> 1) : (const float *)tap;
}

/* Where one entry's memory comes from, such as an arena of the device. The host writes to it. */
typedef struct pp_convolution_allocator {
    /* Sets `data` to `value->size` bytes, and `release` to what frees them. */
    pp_status (*allocate)(void *context, uint32_t device, pp_cache_value *value);
    void *context;
} pp_convolution_allocator;

typedef struct pp_convolution_cache pp_convolution_cache;

/* As pp_cache_create and pp_cache_destroy. */
pp_status pp_convolution_cache_create(const pp_cache_options *options,
                                      pp_convolution_cache **cache);
pp_status pp_convolution_cache_destroy(pp_convolution_cache *cache);

/* Returns the cache that holds the entries, for releasing pins, invalidating a device and clearing.
 * It stays owned by `cache`. Thread-safe. */
pp_cache *pp_convolution_cache_entries(pp_convolution_cache *cache);

/* Gets the packed weights, as pp_cache_get does. For each tile of output channels they hold `tile`
 * biases, then `tile` weights for each tap and input channel; the last tile is filled with zeros.
 * A null `allocator` means the heap. Returns PP_INVALID for an empty or overflowing shape. */
pp_status pp_convolution_get_weights(pp_convolution_cache *cache, const pp_convolution *convolution,
                                     const pp_convolution_allocator *allocator,
                                     const float **packed, pp_cache_pin **pin);

/* Gets the indirection table in the same way: [output row][output column][kernel row][kernel
 * column]. The zeros that it points to last as long as `cache`. Also returns PP_INVALID if the
 * kernel does not fit in the padded input. */
pp_status pp_convolution_get_table(pp_convolution_cache *cache, const pp_convolution *convolution,
                                   const pp_convolution_allocator *allocator,
                                   const pp_convolution_tap **table, pp_cache_pin **pin);

/* Gives the size of the output image. On PP_INVALID, as above, the outputs are untouched. */
pp_status pp_convolution_output_size(const pp_convolution *convolution, size_t *height,
                                     size_t *width);

#ifdef __cplusplus
}
#endif

#endif
