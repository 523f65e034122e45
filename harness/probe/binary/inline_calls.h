/* System calls that a library makes by its own instructions, as libgomp does for futexes. The
 * kernel's syscall user dispatch turns each that is made outside the C library into a signal. That
 * covers code that is loaded or generated later, and no child inherits it. */
#ifndef POOLPROOF_PROBE_BINARY_INLINE_CALLS_H
#define POOLPROOF_PROBE_BINARY_INLINE_CALLS_H

/* Traps the calling thread's, from now on. */
void pp_inline_calls_trap(void);

/* Why some go untrapped; null if none do. */
const char *pp_inline_calls_obstacle(void);

/* The calling thread is about to change signal masks or handlers behind the probe's back, after
 * which a trap could kill the process. */
void pp_inline_calls_release(void);

#endif
