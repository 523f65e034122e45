#include "components/cache/cache_model.h"

#include <string.h>

enum {
    KEY_FIELDS = 17
};

static size_t taps(const pp_model *model) {
    return (size_t)model->kernel_height * model->kernel_width;
}

static size_t positions(int64_t input, int64_t padding, int64_t kernel, int64_t dilation,
                        int64_t stride) {
    int64_t spare = input + 2 * padding - ((kernel - 1) * dilation + 1);
    return spare < 0 ? 0 : (size_t)(spare / stride + 1);
}

static size_t output_columns(const pp_model *model) {
    return positions(model->input_width, model->padding_width, model->kernel_width,
                     model->dilation_width, model->stride_width);
}

size_t pp_model_output_pixels(const pp_model *model) {
    return output_columns(model) * positions(model->input_height, model->padding_height,
                                             model->kernel_height, model->dilation_height,
                                             model->stride_height);
}

size_t pp_model_weight_count(const pp_model *model) {
    return model->output_channels * taps(model) * model->input_channels;
}

size_t pp_model_input_count(const pp_model *model) {
    return (size_t)model->input_height * model->input_width * model->input_channels;
}

void pp_model_describe(const pp_model *model, pp_backend_cache_kind kind,
                       pp_backend_cache_request *request) {
    static const pp_model nothing;
    const pp_model *filter = kind == PP_BACKEND_CACHE_WEIGHTS ? model : &nothing;
    const pp_model *image = kind == PP_BACKEND_CACHE_TABLE ? model : &nothing;
    request->kind = kind;
    request->device = model->device;
    request->input_channels = model->input_channels;
    request->kernel_height = model->kernel_height;
    request->kernel_width = model->kernel_width;
    request->dilation_height = model->dilation_height;
    request->dilation_width = model->dilation_width;
    request->output_channels = filter->output_channels;
    request->tile = filter->tile;
    request->flipped = filter->flipped;
    request->weights = filter->weights;
    request->bias = filter->bias;
    request->input_height = image->input_height;
    request->input_width = image->input_width;
    request->stride_height = image->stride_height;
    request->stride_width = image->stride_width;
    request->padding_height = image->padding_height;
    request->padding_width = image->padding_width;
    request->input = image->input;
}

size_t pp_model_key_size(const pp_backend_cache_request *request) {
    size_t biases = request->bias ? request->output_channels : 0;
    return KEY_FIELDS * sizeof(uint32_t) +
           (pp_model_weight_count(request) + biases) * sizeof(float);
}

void pp_model_write_key(const pp_backend_cache_request *request, unsigned char *key) {
    const uint32_t fields[KEY_FIELDS] = {
        request->kind,           request->device,          request->input_channels,
        request->kernel_height,  request->kernel_width,    request->dilation_height,
        request->dilation_width, request->output_channels, request->tile,
        request->flipped,        request->bias != NULL,    request->input_height,
        request->input_width,    request->stride_height,   request->stride_width,
        request->padding_height, request->padding_width,
    };
    key = mempcpy(key, fields, sizeof fields);
    if (request->weights)
        key = mempcpy(key, request->weights, pp_model_weight_count(request) * sizeof(float));
    if (request->bias)
        memcpy(key, request->bias, request->output_channels * sizeof(float));
}

/* Where a channel's bias (row 0) or one of its weights (from row 1) lies in packed weights. */
static size_t packed_index(const pp_model *model, size_t channel, size_t row) {
    size_t rows = 1 + taps(model) * model->input_channels;
    return (channel / model->tile * rows + row) * model->tile + channel % model->tile;
}

size_t pp_model_value_size(const pp_model *model, pp_backend_cache_kind kind) {
    if (kind == PP_BACKEND_CACHE_TABLE)
        return pp_model_output_pixels(model) * taps(model) * sizeof(uintptr_t);
    size_t tiles = (model->output_channels - 1) / model->tile + 1;
    return packed_index(model, tiles * model->tile, 0) * sizeof(float);
}

/* The `input_channels` weights that one output channel applies at `tap`. */
static const float *weights_at(const pp_model *model, size_t channel, size_t tap) {
    size_t source = model->flipped ? taps(model) - 1 - tap : tap;
    return model->weights + (channel * taps(model) + source) * model->input_channels;
}

/* The index of the first float that `tap` of an output pixel reads, or -1 in the padding. */
static int64_t input_index(const pp_model *model, size_t pixel, size_t tap) {
    size_t columns = output_columns(model);
    if (columns == 0)
        return -1;
    int64_t row = (int64_t)(pixel / columns * model->stride_height +
                            tap / model->kernel_width * model->dilation_height) -
                  model->padding_height;
    int64_t column = (int64_t)(pixel % columns * model->stride_width +
                               tap % model->kernel_width * model->dilation_width) -
                     model->padding_width;
    if (row < 0 || row >= model->input_height || column < 0 || column >= model->input_width)
        return -1;
    return (row * model->input_width + column) * model->input_channels;
}

static void write_weights(const pp_model *model, float *packed) {
    memset(packed, 0, pp_model_value_size(model, PP_BACKEND_CACHE_WEIGHTS));
    for (size_t channel = 0; channel < model->output_channels; channel++) {
        size_t row = 0;
        packed[packed_index(model, channel, row++)] = model->bias ? model->bias[channel] : 0;
        for (size_t tap = 0; tap < taps(model); tap++)
            for (size_t input = 0; input < model->input_channels; input++)
                packed[packed_index(model, channel, row++)] =
                    weights_at(model, channel, tap)[input];
    }
}

static void write_table(const pp_model *model, const float *zeros, uintptr_t *table) {
    size_t pixels = pp_model_output_pixels(model);
    for (size_t pixel = 0; pixel < pixels; pixel++) {
        for (size_t tap = 0; tap < taps(model); tap++) {
            int64_t index = input_index(model, pixel, tap);
            *table++ = index < 0 ? (uintptr_t)zeros : 1 + 2 * (uintptr_t)index;
        }
    }
}

void pp_model_write_value(const pp_backend_cache_request *request, const float *zeros,
                          void *value) {
    if (request->kind == PP_BACKEND_CACHE_WEIGHTS)
        write_weights(request, value);
    else
        write_table(request, zeros, value);
}

double pp_model_direct(const pp_model *model, size_t pixel, size_t channel) {
    double sum = model->bias ? model->bias[channel] : 0;
    for (size_t tap = 0; tap < taps(model); tap++) {
        int64_t first = input_index(model, pixel, tap);
        for (size_t input = 0; first >= 0 && input < model->input_channels; input++)
            sum += (double)model->input[(size_t)first + input] *
                   weights_at(model, channel, tap)[input];
    }
    return sum;
}

double pp_model_cached(const pp_model *model, const float *packed, const uintptr_t *table,
                       size_t pixel, size_t channel) {
    size_t row = 0;
    double sum = packed[packed_index(model, channel, row++)];
    for (size_t tap = 0; tap < taps(model); tap++) {
        uintptr_t cell = table[pixel * taps(model) + tap];
        const float *source = cell & 1 ? model->input + cell / 2 : (const float *)cell;
        for (size_t input = 0; input < model->input_channels; input++)
            sum += (double)source[input] * packed[packed_index(model, channel, row++)];
    }
    return sum;
}
