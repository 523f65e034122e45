#include "components/cache/cache_convolution.h"

#include "components/cache/cache_values.h"
#include "lua/binding.h"

#include <string.h>

enum {
    MOST_SEED = 1 << 24,     /* a float holds every integer up to here */
    MOST_ELEMENTS = 1 << 24, /* in any one array or value */
};

enum {
    WEIGHTS,
    BIAS,
    INPUT,
};

static const char *const array_names[] = {"weights", "bias", "input", NULL};

typedef struct convolution {
    pp_handle handle;
    pp_model model;
} convolution;

/* One of a convolution's three arrays. */
typedef struct array {
    const float **floats;
    size_t count;
    bool in_key;
} array;

static const pp_handle_type convolution_type;

const pp_model *pp_convolution_check(lua_State *L, int index) {
    return &((convolution *)pp_handle_check(L, index, &convolution_type))->model;
}

static array array_of(pp_model *model, int which) {
    if (which == WEIGHTS)
        return (array){&model->weights, pp_model_weight_count(model), true};
    if (which == BIAS)
        return (array){&model->bias, model->output_channels, true};
    return (array){&model->input, pp_model_input_count(model), false};
}

static array check_array(lua_State *L) {
    convolution *self = pp_handle_check(L, 1, &convolution_type);
    array chosen = array_of(&self->model, pp_check_choice(L, 2, "array", array_names));
    if (!*chosen.floats)
        pp_raise(L, "this convolution has no bias");
    return chosen;
}

/* Returns the floats to write to. They move first if the backend takes an address for its key. */
static float *open_for_writing(lua_State *L, array target) {
    if (target.in_key && pp_loader_has("cache.key") && !pp_loader_has("cache.key.address")) {
        float *moved = pp_handle_memory(L, target.count, sizeof *moved);
        *target.floats = memcpy(moved, *target.floats, target.count * sizeof *moved);
    }
    return (float *)*target.floats;
}

/* Whole numbers keep every sum exact. The first is the seed, so that no two seeds fill alike. */
static void scatter(float *floats, size_t count, lua_Integer seed) {
    uint64_t state = (uint64_t)seed;
    floats[0] = (float)seed;
    for (size_t index = 1; index < count; index++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        floats[index] = (float)(state >> 54) - 512;
    }
}

static int fill(lua_State *L) {
    array target = check_array(L);
    lua_Integer seed = pp_check_range(L, 3, 0, MOST_SEED);
    scatter(open_for_writing(L, target), target.count, seed);
    return 0;
}

static int set(lua_State *L) {
    array target = check_array(L);
    lua_Integer index = pp_check_range(L, 3, 1, (lua_Integer)target.count);
    float number = (float)luaL_checknumber(L, 4);
    open_for_writing(L, target)[index - 1] = number;
    return 0;
}

static int get(lua_State *L) {
    array source = check_array(L);
    lua_pushnumber(L, (*source.floats)[pp_check_range(L, 3, 1, (lua_Integer)source.count) - 1]);
    return 1;
}

static int count(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)check_array(L).count);
    return 1;
}

static int bytes(lua_State *L) {
    static const char *const kinds[] = {
        [PP_BACKEND_CACHE_WEIGHTS] = "weights", [PP_BACKEND_CACHE_TABLE] = "table", NULL};
    const pp_model *model = pp_convolution_check(L, 1);
    pp_backend_cache_kind kind = (pp_backend_cache_kind)pp_check_choice(L, 2, "kind", kinds);
    lua_pushinteger(L, (lua_Integer)pp_model_value_size(model, kind));
    return 1;
}

void pp_convolution_push_output(lua_State *L, const pp_model *model, const float *packed,
                                const uintptr_t *table) {
    size_t pixels = pp_model_output_pixels(model);
    lua_createtable(L, (int)(pixels * model->output_channels), 0);
    lua_Integer length = 0;
    for (size_t pixel = 0; pixel < pixels; pixel++) {
        for (size_t channel = 0; channel < model->output_channels; channel++) {
            lua_pushnumber(L, packed ? pp_model_cached(model, packed, table, pixel, channel)
                                     : pp_model_direct(model, pixel, channel));
            lua_rawseti(L, -2, ++length);
        }
    }
}

static int direct(lua_State *L) {
    pp_convolution_push_output(L, pp_convolution_check(L, 1), NULL, NULL);
    return 1;
}

static const pp_handle_type convolution_type = {
    .name = "convolution",
    .methods = PP_METHODS({"fill", fill, 2}, {"set", set, 3}, {"get", get, 2}, {"count", count, 1},
                          {"bytes", bytes, 1}, {"direct", direct, 0}),
};

static uint32_t dimension(lua_State *L, const char *name, lua_Integer absent, lua_Integer least) {
    return (uint32_t)pp_field_integer(L, 2, name, absent, least, PP_CACHE_MOST_CHANNELS);
}

static pp_model read_shape(lua_State *L) {
    pp_model model = {0};
    model.device = dimension(L, "device", 0, 0);
    model.input_channels = dimension(L, "input_channels", 2, 1);
    model.output_channels = dimension(L, "output_channels", 3, 1);
    model.kernel_height = dimension(L, "kernel_height", 3, 1);
    model.kernel_width = dimension(L, "kernel_width", 3, 1);
    model.dilation_height = dimension(L, "dilation_height", 1, 1);
    model.dilation_width = dimension(L, "dilation_width", 1, 1);
    model.tile = dimension(L, "tile", 2, 1);
    model.flipped = pp_field_boolean(L, 2, "flipped", false);
    model.input_height = dimension(L, "input_height", 4, 1);
    model.input_width = dimension(L, "input_width", 4, 1);
    model.stride_height = dimension(L, "stride_height", 1, 1);
    model.stride_width = dimension(L, "stride_width", 1, 1);
    model.padding_height = dimension(L, "padding_height", 1, 0);
    model.padding_width = dimension(L, "padding_width", 1, 0);
    return model;
}

/* In floating point, since the products that are too large would overflow. */
static void check_size(lua_State *L, const pp_model *model) {
    double pixels = (double)pp_model_output_pixels(model);
    double taps = (double)model->kernel_height * model->kernel_width;
    double channels = (double)model->output_channels + model->tile;
    if (pixels == 0)
        pp_raise(L, "the kernel does not fit in the padded input");
    if (taps * model->input_channels * channels > MOST_ELEMENTS || pixels * taps > MOST_ELEMENTS ||
        pixels * model->output_channels > MOST_ELEMENTS ||
        pp_model_input_count(model) > MOST_ELEMENTS)
        pp_raise(L, "the convolution is too large: no array may pass %d elements", MOST_ELEMENTS);
}

static bool is_without_bias(lua_State *L) {
    if (!pp_field_push(L, 2, "bias", LUA_TNONE))
        return false;
    bool without = !lua_toboolean(L, -1);
    lua_pop(L, 1);
    return without;
}

static int new_convolution(lua_State *L) {
    static const char *const options[] = {"device",
                                          "input_channels",
                                          "output_channels",
                                          "kernel_height",
                                          "kernel_width",
                                          "dilation_height",
                                          "dilation_width",
                                          "tile",
                                          "flipped",
                                          "input_height",
                                          "input_width",
                                          "stride_height",
                                          "stride_width",
                                          "padding_height",
                                          "padding_width",
                                          "weights",
                                          "bias",
                                          "input",
                                          NULL};
    lua_settop(L, 2);
    pp_fields_check(L, 2, "convolution option", options);
    pp_model model = read_shape(L);
    check_size(L, &model);
    for (int which = WEIGHTS; which <= INPUT; which++) {
        if (which == BIAS && is_without_bias(L))
            continue;
        array target = array_of(&model, which);
        float *floats = pp_handle_memory(L, target.count, sizeof *floats);
        scatter(floats, target.count, pp_field_integer(L, 2, array_names[which], 1, 0, MOST_SEED));
        *target.floats = floats;
    }
    convolution *self = pp_handle_new(L, &convolution_type, sizeof *self);
    self->model = model;
    return 1;
}

PP_LUA_EXTENSION(.methods = PP_METHODS({"convolution", new_convolution, 1}))
