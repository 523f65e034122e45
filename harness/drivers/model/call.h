/* How a face enters the model: each call is counted, may be failed, and lets the device get on. */
#ifndef POOLPROOF_DRIVERS_MODEL_CALL_H
#define POOLPROOF_DRIVERS_MODEL_CALL_H

#include "drivers/model/call_kind.h"
#include "drivers/model/model.h"
#include "probe/coverage.h"

/* One function of a face. All but `name` starts as zero. */
typedef struct pp_sim_function {
    const char *name;
    pp_call_kind kind;
    pp_sim_news news;
    bool known;
    uint64_t calls;
    struct pp_sim_function *next;
} pp_sim_function;

/* Begins a driver call: a schedule point, then the lock, then any failure that is due. Needs no
 * lock. pp_sim_leave follows whatever the status. */
void pp_sim_enter(pp_sim_call *call, pp_sim_function *function);
void pp_sim_leave(pp_sim_call *call);

/* Holds the model until the enclosing function returns, which it does at once, with
 * `translate(status)`, if the call is refused. */
#define PP_SIM_CALL(translate)                                                                     \
    static pp_sim_function function_ = {.name = __func__};                                         \
    __attribute__((cleanup(pp_sim_leave))) pp_sim_call call_;                                      \
    (void)PP_CALLER;                                                                               \
    pp_sim_enter(&call_, &function_);                                                              \
    if (call_.status != PP_SIM_OK)                                                                 \
    return translate(call_.status)

/* As pp_sim_remark, for a function that is not simulated: see probe/shortfall.h. A thread
 * that goes on to create, submit or wait has done without it. */
void pp_sim_refuse(_Atomic bool *said, const char *function, const char *text);

#endif
