#include "drivers/model/call_kind.h"

#include <string.h>

const char *const pp_call_kind_names[] = {"create_context", "create_stream", "create_event_pool",
                                          "create_event",   "allocate",      "launch",
                                          "order",          "synchronize",   "query",
                                          "destroy",        "other",         NULL};

/* The first rule that has a part of the name decides. */
static const struct {
    pp_call_kind kind;
    const char *parts[10];
} rules[] = {
    {PP_CALL_DESTROY,
     {"Destroy", "MemFree", "MemHostUnregister", "ModuleUnload", "LibraryUnload",
      "PrimaryCtxRelease"}},
    {PP_CALL_CREATE_CONTEXT, {"CtxCreate", "PrimaryCtxRetain", "zeContextCreate"}},
    {PP_CALL_CREATE_STREAM, {"StreamCreate", "zeCommandListCreate", "zeCommandQueueCreate"}},
    {PP_CALL_CREATE_EVENT_POOL, {"zeEventPoolCreate"}},
    {PP_CALL_CREATE_EVENT, {"EventCreate"}},
    {PP_CALL_ALLOCATE,
     {"MemAlloc", "cuMemHostAlloc", "cuMemHostRegister", "cuModuleLoad", "cuLibraryLoad",
      "cuMemPoolCreate", "cuGraphInstantiate", "zeModuleCreate", "zeKernelCreate"}},
    {PP_CALL_ORDER,
     {"cuEventRecord", "cuStreamWaitEvent", "AppendSignalEvent", "AppendWaitOnEvents",
      "AppendEventReset"}},
    {PP_CALL_LAUNCH,
     {"cuLaunch", "cuMemset", "cuMemcpy", "cuStreamAddCallback", "cuGraphLaunch",
      "zeCommandListAppend"}},
    {PP_CALL_SYNCHRONIZE, {"Synchronize"}},
    {PP_CALL_QUERY, {"cuEventQuery", "cuStreamQuery", "zeEventQuery", "cuEventElapsedTime"}},
};

pp_call_kind pp_call_kind_of(const char *function) {
    for (size_t rule = 0; rule < sizeof rules / sizeof *rules; rule++)
        for (const char *const *part = rules[rule].parts; *part; part++)
            if (strstr(function, *part))
                return rules[rule].kind;
    return PP_CALL_OTHER;
}

bool pp_call_names_match(const char *one, const char *other) {
    size_t length = strcspn(one, "_");
    return length == strcspn(other, "_") && strncmp(one, other, length) == 0;
}
