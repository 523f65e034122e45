#include "components/event_pool/event_pool_kernel.h"

static const char ptx[] = ".version 7.0\n"
                          ".target sm_50\n"
                          ".address_size 64\n"
                          ".visible .entry nop() { ret; }\n";

#define OPERATION(code, words) ((words) << 16 | (code))

/* clang-format off */
static const uint32_t spirv[] = {
    0x07230203, 0x00010000, 0, 5, 0,            /* magic, version 1.0, ids below 5 */
    OPERATION(17, 2), 4,                        /* OpCapability Addresses */
    OPERATION(17, 2), 6,                        /* OpCapability Kernel */
    OPERATION(14, 3), 2, 2,                     /* OpMemoryModel Physical64 OpenCL */
    OPERATION(15, 4), 6, 3, 0x00706f6e,         /* OpEntryPoint Kernel %3 "nop" */
    OPERATION(19, 2), 1,                        /* %1 = OpTypeVoid */
    OPERATION(33, 3), 2, 1,                     /* %2 = OpTypeFunction %1 */
    OPERATION(54, 5), 1, 3, 0, 2,               /* %3 = OpFunction %1 None %2 */
    OPERATION(248, 2), 4,                       /* %4 = OpLabel */
    OPERATION(253, 1),                          /* OpReturn */
    OPERATION(56, 1),                           /* OpFunctionEnd */
};
/* clang-format on */

void pp_event_options_set_kernel(pp_backend_event_options *options) {
    options->kernel_image = options->level_zero ? (const void *)spirv : ptx;
    options->kernel_size = options->level_zero ? sizeof spirv : sizeof ptx;
    options->kernel_name = "nop";
}
