/* The sizes and contents of packed weights and indirection tables. No caching happens here. */
#ifndef POOLPROOF_CACHE_LAYOUT_H
#define POOLPROOF_CACHE_LAYOUT_H

#include <poolproof/convolution.h>

/* Sizes in bytes. Each is 0 if the shape is empty, impossible or too large to address. */
size_t pp_layout_weights_size(const pp_convolution *convolution);
size_t pp_layout_packed_size(const pp_convolution *convolution);
size_t pp_layout_table_size(const pp_convolution *convolution);

void pp_layout_pack(const pp_convolution *convolution, float *packed);

/* `zeros` holds at least `input_channels` floats. */
void pp_layout_fill_table(const pp_convolution *convolution, const float *zeros,
                          pp_convolution_tap *table);

#endif
