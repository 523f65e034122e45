/* The harness's own account of a cache request: its identity, its value, and the convolution that
 * the value is for. Written apart from any backend, so that it can judge them. */
#ifndef POOLPROOF_COMPONENTS_CACHE_CACHE_MODEL_H
#define POOLPROOF_COMPONENTS_CACHE_CACHE_MODEL_H

#include <poolproof/backend.h>

/* A whole convolution: a request with the fields of both kinds. */
typedef pp_backend_cache_request pp_model;

size_t pp_model_weight_count(const pp_model *model);
size_t pp_model_input_count(const pp_model *model);

/* 0 if the kernel does not fit in the padded input. */
size_t pp_model_output_pixels(const pp_model *model);

/* Sets the fields of `request` that describe `kind`, one by one, and leaves its padding alone. */
void pp_model_describe(const pp_model *model, pp_backend_cache_kind kind,
                       pp_backend_cache_request *request);

/* A key that is equal exactly when requests are. */
size_t pp_model_key_size(const pp_backend_cache_request *request);
void pp_model_write_key(const pp_backend_cache_request *request, unsigned char *key);

/* The value, laid out as <poolproof/backend/cache.h> says. */
size_t pp_model_value_size(const pp_model *model, pp_backend_cache_kind kind);
void pp_model_write_value(const pp_backend_cache_request *request, const float *zeros, void *value);

/* One output, from the weights and bias themselves, and from cached values. */
double pp_model_direct(const pp_model *model, size_t pixel, size_t channel);
double pp_model_cached(const pp_model *model, const float *packed, const uintptr_t *table,
                       size_t pixel, size_t channel);

#endif
