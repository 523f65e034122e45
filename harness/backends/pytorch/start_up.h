/* What libtorch_cuda.so does for libc10_cuda.so as it loads, so that the rest of PyTorch is not
 * needed. */
#ifndef POOLPROOF_BACKENDS_PYTORCH_START_UP_H
#define POOLPROOF_BACKENDS_PYTORCH_START_UP_H

#include <c10/core/Device.h>
#include <cuda.h>

namespace c10::cuda::_internal {
void setHasPrimaryContext(bool (*)(DeviceIndex));
}

inline void start_c10() {
    c10::cuda::_internal::setHasPrimaryContext([](c10::DeviceIndex device) {
        unsigned flags;
        int active = false;
        cuDevicePrimaryCtxGetState(device, &flags, &active);
        return active != 0;
    });
}

#endif
