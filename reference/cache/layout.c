#include "cache/layout.h"

/* Gives 0 on overflow, which then carries through every later product. */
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

size_t pp_layout_weights_size(const pp_convolution *convolution) {
    return times(times(weights_a_channel(convolution), convolution->output_channels),
                 sizeof(float));
}

size_t pp_layout_packed_size(const pp_convolution *convolution) {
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

void pp_layout_pack(const pp_convolution *convolution, float *packed) {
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

size_t pp_layout_table_size(const pp_convolution *convolution) {
    size_t input_pixels = times(convolution->input_height, convolution->input_width);
    if (times(times(input_pixels, convolution->input_channels), sizeof(float)) == 0)
        return 0;
    size_t output_pixels = times(output_height(convolution), output_width(convolution));
    return times(times(output_pixels, tap_count(convolution)), sizeof(pp_convolution_tap));
}

pp_status pp_convolution_output_size(const pp_convolution *convolution, size_t *height,
                                     size_t *width) {
    if (!convolution || !height || !width || pp_layout_table_size(convolution) == 0)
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

void pp_layout_fill_table(const pp_convolution *convolution, const float *zeros,
                          pp_convolution_tap *table) {
    size_t height = output_height(convolution);
    size_t width = output_width(convolution);
    for (size_t row = 0; row < height; row++)
        for (size_t column = 0; column < width; column++)
            table = fill_window(convolution, row * convolution->stride_height,
                                column * convolution->stride_width, zeros, table);
}
