/* A copy of this process's private memory, to which the process can go back. Only the pages that
 * were written are copied back, which costs a fraction of a new fork and its page faults. */
#ifndef POOLPROOF_TRIAL_IMAGE_H
#define POOLPROOF_TRIAL_IMAGE_H

#include <stdbool.h>

typedef struct pp_image pp_image;

/* Covers all but the stack of the calling thread, which must be the only one. Returns null if the
 * process is too large or /proc is missing. The image lasts as long as the process. */
pp_image *pp_image_take(void);

/* Puts the contents back, and unmaps what has been mapped since. The process must again have one
 * thread, and no child that shares its pages. After false it is fit only to end. */
bool pp_image_restore(pp_image *image);

#endif
