/* Packed weights and indirection tables: their layout, their keys, and the zeros that tables point
 * to. Keys are arrays of integers, so that they have no padding, and hold contents, never
 * addresses. */
#include <poolproof/convolution.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    KIND_WEIGHTS,
    KIND_TABLE,
};

enum {
    FEWEST_ZEROS = 16,
};

/* Tables hold pointers into a pad, so one that is outgrown is kept, not moved. Pads at least
 * double, so the outgrown ones together are smaller than the newest. */
typedef struct pad_buffer {
    struct pad_buffer *outgrown;
    size_t count;
    float zeros[];
} pad_buffer;

struct pp_convolution_cache {
    pp_cache *entries;
    pthread_mutex_t pad_lock;
    pad_buffer *pad;
};

typedef struct build_job {
    pp_convolution_cache *cache;
    const pp_convolution *convolution;
    const pp_convolution_allocator *allocator;
    size_t size;
} build_job;

/* Gives 0 on overflow, which carries through every later product. So a size in bytes is 0 if the
 * shape is empty, impossible or too large to address. */
static size_t times(size_t left, size_t right) {
    size_t product;
    return __builtin_mul_overflow(left, right, &product) || product > PTRDIFF_MAX ? 0 : product;
}

static size_t tap_count(const pp_convolution *convolution) {
    bool dilated = convolution->dilation_height > 0 && convolution->dilation_width > 0;
    return dilated ? times(convolution->kernel_height, convolution->kernel_width) : 0;
}

static size_t weights_a_channel(const pp_convolution *convolution) {
    return times(tap_count(convolution), convolution->input_channels);
}

static size_t tile_count(const pp_convolution *convolution) {
    size_t tile = convolution->tile;
    return tile > 0 ? (convolution->output_channels + tile - 1) / tile : 0;
}

static size_t weights_size(const pp_convolution *convolution) {
    return times(times(weights_a_channel(convolution), convolution->output_channels),
                 sizeof(float));
}

static size_t packed_size(const pp_convolution *convolution) {
    size_t weights = weights_a_channel(convolution);
    size_t channels = times(tile_count(convolution), convolution->tile);
    return weights > 0 ? times(times(weights + 1, channels), sizeof(float)) : 0;
}

/* Writes one value for each channel of the tile that starts at `first`, and returns the end. */
static float *pack_row(const pp_convolution *convolution, size_t first, const float *source,
                       size_t spacing, float *packed) {
    for (size_t channel = first; channel < first + convolution->tile; channel++)
        *packed++ =
            source && channel < convolution->output_channels ? source[channel * spacing] : 0;
    return packed;
}

static void pack(const pp_convolution *convolution, float *packed) {
    size_t taps = tap_count(convolution);
    size_t inputs = convolution->input_channels;
    for (size_t first = 0; first < convolution->output_channels; first += convolution->tile) {
        packed = pack_row(convolution, first, convolution->bias, 1, packed);
        for (size_t tap = 0; tap < taps; tap++) {
            size_t source_tap = convolution->flipped ? taps - 1 - tap : tap;
            const float *weights = convolution->weights + source_tap * inputs;
            for (size_t input = 0; input < inputs; input++)
                packed = pack_row(convolution, first, weights + input, taps * inputs, packed);
        }
    }
}

static size_t output_length(uint64_t input, uint64_t padding, uint64_t kernel, uint64_t dilation,
                            uint64_t stride) {
    if (input == 0 || kernel == 0 || dilation == 0 || stride == 0)
        return 0;
    uint64_t padded = input + 2 * padding;
    uint64_t reach = (kernel - 1) * dilation + 1;
    return reach > padded ? 0 : (padded - reach) / stride + 1;
}

static size_t output_height(const pp_convolution *convolution) {
    return output_length(convolution->input_height, convolution->padding_height,
                         convolution->kernel_height, convolution->dilation_height,
                         convolution->stride_height);
}

static size_t output_width(const pp_convolution *convolution) {
    return output_length(convolution->input_width, convolution->padding_width,
                         convolution->kernel_width, convolution->dilation_width,
                         convolution->stride_width);
}

static size_t table_size(const pp_convolution *convolution) {
    size_t input_pixels = times(convolution->input_height, convolution->input_width);
    if (times(times(input_pixels, convolution->input_channels), sizeof(float)) == 0)
        return 0;
    size_t output_pixels = times(output_height(convolution), output_width(convolution));
    return times(times(output_pixels, tap_count(convolution)), sizeof(pp_convolution_tap));
}

pp_status pp_convolution_output_size(const pp_convolution *convolution, size_t *height,
                                     size_t *width) {
    if (!convolution || !height || !width || table_size(convolution) == 0)
        return PP_INVALID;
    *height = output_height(convolution);
    *width = output_width(convolution);
    return PP_OK;
}

/* Writes the taps of one output pixel, and returns the end. */
static pp_convolution_tap *fill_window(const pp_convolution *convolution, size_t top, size_t left,
                                       const float *zeros, pp_convolution_tap *table) {
    for (size_t down = 0; down < convolution->kernel_height; down++) {
        for (size_t across = 0; across < convolution->kernel_width; across++) {
            /* Padding above and to the left wraps round, and so fails the same test. */
            size_t row = top + down * convolution->dilation_height - convolution->padding_height;
            size_t column =
                left + across * convolution->dilation_width - convolution->padding_width;
            bool inside = row < convolution->input_height && column < convolution->input_width;
            size_t offset = (row * convolution->input_width + column) * convolution->input_channels;
            *table++ = inside ? offset << 1 | 1 : (pp_convolution_tap)zeros;
        }
    }
    return table;
}

static void fill_table(const pp_convolution *convolution, const float *zeros,
                       pp_convolution_tap *table) {
    size_t height = output_height(convolution);
    size_t width = output_width(convolution);
    for (size_t row = 0; row < height; row++)
        for (size_t column = 0; column < width; column++)
            table = fill_window(convolution, row * convolution->stride_height,
                                column * convolution->stride_width, zeros, table);
}

pp_status pp_convolution_cache_create(const pp_cache_options *options,
                                      pp_convolution_cache **cache) {
    if (!cache)
        return PP_INVALID;
    pp_convolution_cache *made = malloc(sizeof *made);
    if (!made)
        return PP_NO_MEMORY;
    *made = (pp_convolution_cache){.pad_lock = PTHREAD_MUTEX_INITIALIZER};
    pp_status status = pp_cache_create(options, &made->entries);
    if (status == PP_OK)
        *cache = made;
    else
        free(made);
    return status;
}

static void free_pads(pad_buffer *pad) {
    while (pad) {
        pad_buffer *outgrown = pad->outgrown;
        free(pad);
        pad = outgrown;
    }
}

pp_status pp_convolution_cache_destroy(pp_convolution_cache *cache) {
    if (!cache)
        return PP_OK;
    pp_status status = pp_cache_destroy(cache->entries);
    if (status != PP_OK)
        return status;
    free_pads(cache->pad);
    pthread_mutex_destroy(&cache->pad_lock);
    free(cache);
    return PP_OK;
}

pp_cache *pp_convolution_cache_entries(pp_convolution_cache *cache) {
    return cache->entries;
}

static pad_buffer *grow_pad(pp_convolution_cache *cache, size_t needed) {
    size_t count = FEWEST_ZEROS;
    while (count < needed)
        count *= 2;
    pad_buffer *pad = calloc(1, sizeof *pad + count * sizeof(float));
    if (pad) {
        pad->outgrown = cache->pad;
        pad->count = count;
        cache->pad = pad;
    }
    return pad;
}

/* Returns at least `count` zeros, or null for lack of memory. */
static const float *get_zeros(pp_convolution_cache *cache, size_t count) {
    pthread_mutex_lock(&cache->pad_lock);
    pad_buffer *pad = cache->pad;
    if (!pad || pad->count < count)
        pad = grow_pad(cache, count);
    pthread_mutex_unlock(&cache->pad_lock);
    return pad ? pad->zeros : NULL;
}

static pp_status allocate(const build_job *job, pp_cache_value *value) {
    const pp_convolution_allocator *allocator = job->allocator;
    value->size = job->size;
    if (allocator)
        return allocator->allocate(allocator->context, job->convolution->device, value);
    value->release = free;
    value->data = malloc(job->size);
    return value->data ? PP_OK : PP_NO_MEMORY;
}

static pp_status build_weights(void *context, pp_cache_value *value) {
    const build_job *job = context;
    pp_status status = allocate(job, value);
    if (status == PP_OK)
        pack(job->convolution, value->data);
    return status;
}

static pp_status build_table(void *context, pp_cache_value *value) {
    const build_job *job = context;
    const float *zeros = get_zeros(job->cache, job->convolution->input_channels);
    pp_status status = zeros ? allocate(job, value) : PP_NO_MEMORY;
    if (status == PP_OK)
        fill_table(job->convolution, zeros, value->data);
    return status;
}

static pp_status get(build_job *job, const pp_cache_key_part *key, size_t part_count,
                     pp_status (*build)(void *, pp_cache_value *), const void **value,
                     pp_cache_pin **pin) {
    if (!job->cache || job->size == 0 || (job->allocator && !job->allocator->allocate))
        return PP_INVALID;
    const pp_cache_request request = {
        .key = key,
        .part_count = part_count,
        .tag = job->convolution->device,
        .build = build,
        .context = job,
    };
    return pp_cache_get(job->cache->entries, &request, value, pin);
}

pp_status pp_convolution_get_weights(pp_convolution_cache *cache, const pp_convolution *convolution,
                                     const pp_convolution_allocator *allocator,
                                     const float **packed, pp_cache_pin **pin) {
    if (!convolution || !packed)
        return PP_INVALID;
    const uint32_t shape[] = {
        KIND_WEIGHTS,
        convolution->input_channels,
        convolution->kernel_height,
        convolution->kernel_width,
        convolution->dilation_height,
        convolution->dilation_width,
        convolution->output_channels,
        convolution->tile,
        convolution->flipped,
    };
    const pp_cache_key_part key[] = {
        {shape, sizeof shape},
        {convolution->weights, weights_size(convolution)},
        {convolution->bias, convolution->bias ? convolution->output_channels * sizeof(float) : 0},
    };
    build_job job = {cache, convolution, allocator, packed_size(convolution)};
    const void *value;
    pp_status status = get(&job, key, sizeof key / sizeof *key, build_weights, &value, pin);
    if (status == PP_OK)
        *packed = value;
    return status;
}

pp_status pp_convolution_get_table(pp_convolution_cache *cache, const pp_convolution *convolution,
                                   const pp_convolution_allocator *allocator,
                                   const pp_convolution_tap **table, pp_cache_pin **pin) {
    if (!convolution || !table)
        return PP_INVALID;
    const uint32_t shape[] = {
        KIND_TABLE,
        convolution->input_channels,
        convolution->kernel_height,
        convolution->kernel_width,
        convolution->dilation_height,
        convolution->dilation_width,
        convolution->input_height,
        convolution->input_width,
        convolution->stride_height,
        convolution->stride_width,
        convolution->padding_height,
        convolution->padding_width,
    };
    const pp_cache_key_part key[] = {{shape, sizeof shape}};
    build_job job = {cache, convolution, allocator, table_size(convolution)};
    const void *value;
    pp_status status = get(&job, key, sizeof key / sizeof *key, build_table, &value, pin);
    if (status == PP_OK)
        *table = value;
    return status;
}
