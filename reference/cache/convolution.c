/* The keys of packed weights and indirection tables, and the zeros that tables point to. Keys are
 * arrays of integers, so that they have no padding, and hold contents, never addresses. */
#include "cache/layout.h"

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
        pp_layout_pack(job->convolution, value->data);
    return status;
}

static pp_status build_table(void *context, pp_cache_value *value) {
    const build_job *job = context;
    const float *zeros = get_zeros(job->cache, job->convolution->input_channels);
    pp_status status = zeros ? allocate(job, value) : PP_NO_MEMORY;
    if (status == PP_OK)
        pp_layout_fill_table(job->convolution, zeros, value->data);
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
        {convolution->weights, pp_layout_weights_size(convolution)},
        {convolution->bias, convolution->bias ? convolution->output_channels * sizeof(float) : 0},
    };
    build_job job = {cache, convolution, allocator, pp_layout_packed_size(convolution)};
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
    build_job job = {cache, convolution, allocator, pp_layout_table_size(convolution)};
    const void *value;
    pp_status status = get(&job, key, sizeof key / sizeof *key, build_table, &value, pin);
    if (status == PP_OK)
        *table = value;
    return status;
}
