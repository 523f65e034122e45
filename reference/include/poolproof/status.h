/* What every fallible function of the reference library returns. The library never aborts or
 * prints, and a failed call leaves its object usable. Later releases may add statuses: take any but
 * PP_OK for a failure. */
#ifndef POOLPROOF_STATUS_H
#define POOLPROOF_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

typedef enum pp_status {
    PP_OK = 0,
    PP_INVALID = 1,     /* an argument or option is wrong */
    PP_NO_MEMORY = 2,   /* a host allocation failed */
    PP_EXHAUSTED = 3,   /* the system or the device has no more threads, streams or events */
    PP_BUSY = 4,        /* the call cannot be made now, or from this thread */
    PP_UNSUPPORTED = 5, /* this build, machine or driver lacks the feature */
    PP_DRIVER = 6,      /* the device's driver reported an error */
    PP_FAILED = 7,      /* a function that the caller supplied failed */
} pp_status;

/* Returns a short static description of `status`. Thread-safe. */
const char *pp_status_text(pp_status status);

#ifdef __cplusplus
}
#endif

#endif
