#include <poolproof/status.h>

const char *pp_status_text(pp_status status) {
    switch (status) {
    case PP_OK:
        return "success";
    case PP_INVALID:
        return "invalid argument";
    case PP_NO_MEMORY:
        return "out of memory";
    case PP_EXHAUSTED:
        return "out of resources";
    case PP_BUSY:
        return "not possible now or from this thread";
    case PP_UNSUPPORTED:
        return "not supported";
    case PP_DRIVER:
        return "driver error";
    case PP_FAILED:
        return "a callback failed";
    }
    return "unknown status";
}
