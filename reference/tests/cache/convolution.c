#include "unit.h"

#include <poolproof/convolution.h>

/* Three output channels from a kernel of one row and two columns, over an image of three pixels. */
static const pp_convolution example = {
    .input_channels = 1,
    .kernel_height = 1,
    .kernel_width = 2,
    .dilation_height = 1,
    .dilation_width = 2,
    .output_channels = 3,
    .tile = 2,
    .weights = (const float[]){1, 2, 3, 4, 5, 6},
    .bias = (const float[]){10, 20, 30},
    .input_height = 1,
    .input_width = 3,
    .stride_height = 1,
    .stride_width = 1,
    .padding_width = 1,
};

static pp_convolution_cache *open_cache(void) {
    pp_convolution_cache *cache = NULL;
    CU_ASSERT_EQUAL_FATAL(pp_convolution_cache_create(NULL, &cache), PP_OK);
    return cache;
}

static void expect_packed(pp_convolution_cache *cache, const pp_convolution *convolution,
                          const float expected[12]) {
    const float *packed = NULL;
    pp_cache_pin *pin = NULL;
    CU_ASSERT_EQUAL(pp_convolution_get_weights(cache, convolution, NULL, &packed, &pin), PP_OK);
    for (size_t index = 0; packed && index < 12; index++)
        CU_ASSERT_EQUAL(packed[index], expected[index]);
    pp_cache_release(pp_convolution_cache_entries(cache), pin);
}

PP_TEST(weights_are_packed_in_tiles_behind_their_bias) {
    pp_convolution_cache *cache = open_cache();
    pp_convolution convolution = example;
    expect_packed(cache, &convolution, (float[]){10, 20, 1, 3, 2, 4, 30, 0, 5, 0, 6, 0});
    convolution.flipped = true;
    expect_packed(cache, &convolution, (float[]){10, 20, 2, 4, 1, 3, 30, 0, 6, 0, 5, 0});
    convolution.bias = NULL;
    expect_packed(cache, &convolution, (float[]){0, 0, 2, 4, 1, 3, 0, 0, 6, 0, 5, 0});
    CU_ASSERT_EQUAL(pp_convolution_cache_destroy(cache), PP_OK);
}

PP_TEST(a_table_still_reads_its_pixels_after_the_pad_has_grown) {
    pp_convolution_cache *cache = open_cache();
    pp_convolution wide = example;
    wide.input_channels = 1000;
    const pp_convolution_tap *table = NULL, *wide_table = NULL;
    pp_cache_pin *pin = NULL, *wide_pin = NULL;
    CU_ASSERT_EQUAL(pp_convolution_get_table(cache, &example, NULL, &table, &pin), PP_OK);
    CU_ASSERT_EQUAL(pp_convolution_get_table(cache, &wide, NULL, &wide_table, &wide_pin), PP_OK);

    const float input[] = {7, 8, 9}, expected[] = {0, 8, 7, 9, 8, 0};
    for (size_t tap = 0; table && tap < 6; tap++)
        CU_ASSERT_EQUAL(*pp_convolution_pixel(table[tap], input), expected[tap]);
    for (size_t channel = 0; wide_table && channel < wide.input_channels; channel++)
        CU_ASSERT_EQUAL(((const float *)wide_table[0])[channel], 0);

    pp_cache_release(pp_convolution_cache_entries(cache), wide_pin);
    CU_ASSERT_EQUAL_FATAL(pp_convolution_cache_destroy(cache), PP_BUSY);
    pp_cache_release(pp_convolution_cache_entries(cache), pin);
    CU_ASSERT_EQUAL(pp_convolution_cache_destroy(cache), PP_OK);
}

PP_TEST(the_output_size_follows_stride_dilation_and_padding) {
    pp_convolution convolution = example;
    convolution.input_height = 7;
    convolution.stride_height = 3;
    size_t height = 0, width = 0;
    CU_ASSERT_EQUAL(pp_convolution_output_size(&convolution, &height, &width), PP_OK);
    CU_ASSERT(height == 3 && width == 3);
    convolution.dilation_width = 5;
    CU_ASSERT_EQUAL(pp_convolution_output_size(&convolution, &height, &width), PP_INVALID);
}

static void expect_refused(pp_convolution_cache *cache, const pp_convolution *convolution) {
    const float *packed = NULL;
    const pp_convolution_tap *table = NULL;
    pp_cache_pin *pin = NULL;
    CU_ASSERT_EQUAL(pp_convolution_get_weights(cache, convolution, NULL, &packed, &pin),
                    PP_INVALID);
    CU_ASSERT_EQUAL(pp_convolution_get_table(cache, convolution, NULL, &table, &pin), PP_INVALID);
    CU_ASSERT(!packed && !table && !pin);
}

PP_TEST(empty_and_overflowing_shapes_are_refused) {
    pp_convolution_cache *cache = open_cache();
    pp_convolution bad[] = {example, example, example, example, example, example};
    bad[0].input_channels = 0;
    bad[1].dilation_height = 0;
    bad[2].tile = bad[2].stride_width = 0;
    bad[3].output_channels = bad[3].input_height = 0;
    bad[4].weights = NULL;
    bad[4].kernel_width = 4;
    bad[5].kernel_height = bad[5].kernel_width = UINT32_MAX;
    bad[5].padding_height = bad[5].padding_width = UINT32_MAX;
    for (size_t index = 0; index < sizeof bad / sizeof *bad; index++)
        expect_refused(cache, &bad[index]);
    expect_refused(cache, NULL);
    expect_refused(NULL, &example);
    CU_ASSERT_EQUAL(pp_convolution_cache_destroy(cache), PP_OK);
}

static pp_status lend_arena(void *arena, uint32_t device, pp_cache_value *value) {
    CU_ASSERT_EQUAL(value->size, 12 * sizeof(float));
    value->data = arena;
    return device == 1 ? PP_OK : PP_EXHAUSTED;
}

PP_TEST(an_allocator_supplies_the_memory_or_the_error) {
    pp_convolution_cache *cache = open_cache();
    float arena[12] = {0};
    const pp_convolution_allocator allocator = {lend_arena, arena};
    pp_convolution convolution = example;
    const float *packed = NULL;
    pp_cache_pin *pin = NULL;
    CU_ASSERT_EQUAL(pp_convolution_get_weights(cache, &convolution, &allocator, &packed, &pin),
                    PP_EXHAUSTED);
    convolution.device = 1;
    CU_ASSERT_EQUAL(pp_convolution_get_weights(cache, &convolution, &allocator, &packed, &pin),
                    PP_OK);
    CU_ASSERT(packed == arena && arena[0] == 10);
    pp_cache_release(pp_convolution_cache_entries(cache), pin);
    CU_ASSERT_EQUAL(pp_convolution_cache_destroy(cache), PP_OK);
}
