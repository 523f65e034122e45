/* The empty kernel that event pool scenarios launch, as each API's drivers load it. */
#ifndef POOLPROOF_COMPONENTS_EVENT_POOL_EVENT_POOL_KERNEL_H
#define POOLPROOF_COMPONENTS_EVENT_POOL_EVENT_POOL_KERNEL_H

#include <poolproof/backend.h>

/* Fills in the kernel's fields, for the API that `options` names. */
void pp_event_options_set_kernel(pp_backend_event_options *options);

#endif
