/* The functions that instrumented code calls as it is loaded, and as it enters and leaves each of
 * its own. They keep its stack, and notice when it is called by code that may synchronise unseen.
 *
 * Any thread may have been in such code, through a pointer, without a sign of
 * it. So a callback is taken to follow all that has been done, and to precede all that will be. */
#include "probe/interpose/real.h"
#include "probe/memory/loaded_code.h"
#include "probe/memory/order.h"
#include "probe/memory/plain_hooks.h"

#include <unwind.h>

enum {
    VERDICTS = 64,
    NEAR_BYTES = 4096, /* a frame that is further up may lie on another stack, which may be gone */
};

static struct verdict {
    uintptr_t returns_to;
    bool unseen;
} verdicts[VERDICTS];

PP_INTERPOSER void __tsan_init(void) {
    pp_code_survey();
}

/* On x86-64 a call leaves its return address just below the caller's frame. */
static bool is_called_by(const pp_activation *outer, uintptr_t returns_to, uintptr_t stack) {
    return outer && outer->stack - stack < NEAR_BYTES &&
           ((const uintptr_t *)outer->stack)[-1] == returns_to;
}

static bool comes_from_unseen(const pp_activation *outer, uintptr_t returns_to) {
    pp_code_kind kind = pp_code_kind_at(returns_to);
    if (kind != PP_CODE_INSTRUMENTED)
        return kind == PP_CODE_UNSEEN;
    return !outer || _Unwind_FindEnclosingFunction((void *)returns_to) !=
                         _Unwind_FindEnclosingFunction((void *)outer->entry);
}

static __attribute__((noinline)) bool note_caller(const pp_activation *outer,
                                                  uintptr_t returns_to) {
    pp_thread *self = pp_turn_enter();
    if (!self)
        return false;
    struct verdict *known = &verdicts[returns_to % VERDICTS];
    if (known->returns_to != returns_to)
        *known = (struct verdict){returns_to, comes_from_unseen(outer, returns_to)};
    bool unseen = known->unseen ||
                  (outer ? pp_code_guards_callbacks(returns_to) : self->view.publishes_at_exit);
    if (unseen)
        pp_order_go_unseen(self);
    pp_turn_leave(self);
    return unseen;
}

PP_INTERPOSER void __tsan_func_entry(void *caller) {
    if (!pp_self)
        return;
    pp_calls *calls = &pp_self->view.calls;
    uintptr_t returns_to = (uintptr_t)caller, stack = (uintptr_t)__builtin_dwarf_cfa();
    /* A longjmp leaves functions without saying so. */
    while (calls->depth && calls->activations[calls->depth - 1].stack < stack) {
        calls->depth--;
        calls->excess = 0;
    }
    if (calls->depth == calls->room && !pp_calls_grow(calls)) {
        calls->excess++;
        return;
    }
    const pp_activation *outer = calls->depth ? &calls->activations[calls->depth - 1] : NULL;
    bool unseen = !is_called_by(outer, returns_to, stack) && note_caller(outer, returns_to);
    calls->activations[calls->depth++] =
        (pp_activation){returns_to, (uintptr_t)__builtin_return_address(0), stack, NULL, unseen};
}

static __attribute__((noinline)) void return_to_unseen(uintptr_t caller) {
    pp_thread *self = pp_turn_enter();
    if (!self)
        return;
    pp_turn_step(self, (pp_step){PP_STEP_CALL, "returns to code that is not instrumented", NULL,
                                 caller, false});
    pp_order_precede_all(self);
    pp_order_go_unseen(self);
    pp_turn_leave(self);
}

/* No access may come for a long time to show that it is back. */
static __attribute__((noinline)) void come_back(void) {
    pp_thread *self = pp_turn_enter();
    if (!self)
        return;
    self->view.unseen = false;
    if (self->view.publishes_at_exit)
        pp_order_release_to(self, pp_order_unseen());
    pp_turn_leave(self);
}

PP_INTERPOSER void __tsan_func_exit(void) {
    pp_calls *calls = pp_self ? &pp_self->view.calls : NULL;
    if (!calls || !calls->depth)
        return;
    if (calls->excess)
        calls->excess--;
    else if (calls->activations[--calls->depth].from_unseen)
        return_to_unseen(calls->activations[calls->depth].entry);
    else if (!calls->depth &&
             (pp_order_unseen_call || pp_self->view.unseen || pp_self->view.publishes_at_exit))
        come_back();
}
