/* A process's first session sets the floating-point mode of the thread that creates it, whether or
 * not the option is given. Here it clears what the caller had set. */
#include "identity_session.h"

#include <float.h>
#include <stdint.h>
#include <stdio.h>

static void start_flushing(void) {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | 1 << 24));
#endif
}

static const char *mode(void) {
    volatile float smallest = FLT_MIN;
    return smallest / 2 == 0 ? "flushes" : "keeps";
}

int main(void) {
    const OrtApi *ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    OrtEnv *environment = NULL;
    OrtSessionOptions *options = NULL;
    OrtSession *session = NULL;
    if (ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "", &environment) ||
        ort->CreateSessionOptions(&options))
        return 2;
    start_flushing();
    printf("before the session, the caller %s denormals\n", mode());
    if (identity_session(ort, environment, options, &session))
        return 2;
    printf("after the session, the caller %s denormals\n", mode());
    return 0;
}
