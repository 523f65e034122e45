#ifndef POOLPROOF_PROBE_INTERPOSE_C11_H
#define POOLPROOF_PROBE_INTERPOSE_C11_H

/* What <threads.h> returns where a pthread call returns `error`. */
__attribute__((visibility("hidden"))) int pp_c11_status(int error);

#endif
