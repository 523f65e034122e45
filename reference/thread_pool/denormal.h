/* The calling thread's treatment of denormal floating-point numbers. */
#ifndef POOLPROOF_THREAD_POOL_DENORMAL_H
#define POOLPROOF_THREAD_POOL_DENORMAL_H

#include <stdint.h>

#if defined(__x86_64__)
#include <xmmintrin.h>

#define PP_DENORMAL_FLUSH 0x8040U /* MXCSR's flush-to-zero and denormals-are-zero */

static inline uint64_t pp_float_control_read(void) {
    return _mm_getcsr();
}

static inline void pp_float_control_write(uint64_t control) {
    _mm_setcsr((unsigned)control);
}
#elif defined(__aarch64__)
#define PP_DENORMAL_FLUSH 0x1000000U /* FPCR's flush-to-zero, which covers inputs too */

static inline uint64_t pp_float_control_read(void) {
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control;
}

static inline void pp_float_control_write(uint64_t control) {
    __asm__ volatile("msr fpcr, %0" : : "r"(control) : "memory");
}
#else
#define PP_DENORMAL_FLUSH 0U /* not supported */

static inline uint64_t pp_float_control_read(void) {
    return 0;
}

static inline void pp_float_control_write(uint64_t control) {
    (void)control;
}
#endif

/* Sets the mode to PP_DENORMAL_FLUSH, to 0, or to an earlier result, and returns the one it
 * replaced. The rounding mode and the exception flags stay as they are. */
static inline uint64_t pp_denormal_swap(uint64_t mode) {
    uint64_t control = pp_float_control_read();
    uint64_t before = control & PP_DENORMAL_FLUSH;
    if (before != mode)
        pp_float_control_write((control ^ before) | mode);
    return before;
}

#endif
