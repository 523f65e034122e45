/* The one thing that the simulator reads in an image: which architecture it was compiled for. CUB
 * and Thrust ask, and refuse to run if the answer is not one that they were compiled for. */
#ifndef POOLPROOF_DRIVERS_CUDA_SIMULATED_FAT_BINARY_H
#define POOLPROOF_DRIVERS_CUDA_SIMULATED_FAT_BINARY_H

/* Returns the image's architecture that best suits a device's, as 75 for 7.5. If the image is no
 * fat binary, that is the device's own. */
int pp_cuda_image_architecture(const void *image, int device);

#endif
