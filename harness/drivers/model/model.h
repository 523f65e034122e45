/* The ground of the device model: what all of it shares, and the one lock that guards it. The
 * scheduler cannot see that lock, so it is dropped before anything that blocks. Every pp_sim_
 * function needs it held unless it says otherwise.
 *
 * Each of these uses only those before it: news, model, hardware, timeline, object, command,
 * memory, host_function, completion, stream, outage, user_object, graph, capture, call. */
#ifndef POOLPROOF_DRIVERS_MODEL_MODEL_H
#define POOLPROOF_DRIVERS_MODEL_MODEL_H

#include "drivers/model/news.h"
#include "drivers/model/simulator.h"
#include "probe/owner.h"
#include "probe/stack.h"

#include <stddef.h>
#include <time.h>

typedef enum pp_sim_status {
    PP_SIM_OK,
    PP_SIM_NOT_READY,
    PP_SIM_NO_MEMORY,
    PP_SIM_LOST,
    PP_SIM_SHUT_DOWN,
} pp_sim_status;

typedef struct pp_sim_call {
    const char *name;
    pp_owner caller;
    bool failing; /* a wait or a destroy that is to fail, which it does at its end */
    pp_sim_status status;
    pp_sim_news news; /* exchanged whenever it drops the lock */
} pp_sim_call;

/* The call that holds the lock. */
extern pp_sim_call pp_sim_current;
extern pp_simulator_counts pp_sim_counts;
extern bool pp_sim_is_used, pp_sim_is_shut_down;

/* A schedule point, then the lock, with the harness as the owner until pp_sim_close. */
void pp_sim_open(pp_sim_call *call, const char *name);
void pp_sim_close(pp_sim_call *call);

/* Holds the model until the enclosing function returns. A control is neither counted nor failed. */
#define PP_SIM_CONTROL()                                                                           \
    __attribute__((cleanup(pp_sim_close))) pp_sim_call call_;                                      \
    pp_sim_open(&call_, __func__)

/* Drops the lock and takes it again, for the same call. */
pp_sim_call pp_sim_unlock(void);
void pp_sim_lock(pp_sim_call call);

/* Has `action` called as soon as the lock is dropped. There is room for one. */
void pp_sim_defer(void (*action)(void));

/* Drops the lock until pp_sim_changed is called, or spuriously. Returns false once `deadline`, on
 * CLOCK_MONOTONIC and optional, has passed. */
bool pp_sim_sleep(const struct timespec *deadline);
void pp_sim_changed(void);

/* Makes such a deadline, and drops the lock to do so. */
struct timespec pp_sim_deadline(uint64_t nanoseconds);

/* A thread's last answer about a context. Real drivers give such answers without a lock, and a
 * benchmark that weighs a pool against one must not be flattered by a slow one. */
typedef struct pp_sim_memo {
    const void *handle;
    uint64_t value, epoch;
} pp_sim_memo;

/* Whether the memo still answers for `handle`. Never for a backend, whose calls are counted and
 * scheduled. Needs no lock. */
bool pp_sim_recall(const pp_sim_memo *memo, const void *handle);
void pp_sim_remember(pp_sim_memo *memo, const void *handle, uint64_t value);

/* Ends all memos: a context has died, or been reset or lost. */
void pp_sim_forget(void);

/* Ends the case: the current call has done what the API leaves undefined. `earlier` may be null, or
 * is the stack that `earlier_text` speaks of. */
_Noreturn void pp_sim_violation_after(const pp_stack *earlier, const char *earlier_text,
                                      const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define pp_sim_violation(...) pp_sim_violation_after(NULL, NULL, __VA_ARGS__)

/* Says on standard error, once for each `*said`, what `function` did. Needs no lock. */
void pp_sim_remark(_Atomic bool *said, const char *function, const char *text);

/* Zeroed memory for the model's own records. Running out ends the case. */
void *pp_sim_allocate(size_t size);
void *pp_sim_reallocate(void *block, size_t size);

#endif
