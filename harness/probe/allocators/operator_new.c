/* Every form of C++'s new and delete, which an allocator would otherwise take over. The probe links
 * no C++ library, since the backend may bring any.
 *
 * An explored program may replace only malloc, or only the basic operators. So, as in the standard
 * library, the other forms call those, and do so by way of the dynamic loader. */
#include "probe/allocators/operator_new.h"

#include "probe/allocators/callers_symbol.h"
#include "probe/module.h"

#include <stdlib.h>

#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

/* Begins the definition of an operator, given its mangled name. */
#define OPERATOR(declaration, mangled)                                                             \
    declaration __asm__(mangled);                                                                  \
    declaration

/* For a form that differs from `function` only in its name, or in arguments that it can ignore. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
#define SAME_AS(function, name, mangled)                                                           \
    extern __typeof__(function) name __asm__(#name) __attribute__((alias(mangled)))
/* NOLINTEND(bugprone-macro-parentheses) */

typedef void new_handler(void);

static bool call_handler(void) {
    new_handler *(*get)(void) = (__typeof__(get))pp_callers_symbol("_ZSt15get_new_handlerv");
    new_handler *handler = get ? get() : NULL;
    if (handler)
        handler();
    return handler;
}

static void handle_failure(void) {
    if (call_handler())
        return;
    void (*thrower)(void) = (void (*)(void))pp_callers_symbol("_ZSt17__throw_bad_allocv");
    if (thrower)
        thrower();
    /* A C++ library that is linked statically may lack that, but then it has this. */
    void *(*original)(size_t) = (void *(*)(size_t))pp_callers_symbol("_Znwm");
    if (original)
        original(PTRDIFF_MAX);
    abort();
}

void *pp_operator_new_resize(void *memory, pp_allocation wanted) {
    wanted.size += !wanted.size;
    void *made;
    while (!(made = pp_allocation_resize(memory, wanted)))
        handle_failure();
    return made;
}

OPERATOR(void *pp_new(size_t size), "_Znwm") {
    void *made;
    while (!(made = malloc(size + !size)))
        handle_failure();
    return made;
}

OPERATOR(void *pp_new_aligned(size_t size, size_t alignment), "_Znwm" ALIGNED) {
    void *made;
    while (!(made = aligned_alloc(alignment, size + !size)))
        handle_failure();
    return made;
}

OPERATOR(void *pp_new_array(size_t size), "_Znam") {
    return pp_new(size);
}

OPERATOR(void *pp_new_array_aligned(size_t size, size_t alignment), "_Znam" ALIGNED) {
    return pp_new_aligned(size, alignment);
}

/* These leave the new-handler out: it may throw, and C cannot catch. */

OPERATOR(void *pp_new_nothrow(size_t size), "_Znwm" NOTHROW) {
    return pp_module_is_probe((uintptr_t)pp_new) ? malloc(size + !size) : pp_new(size);
}

OPERATOR(void *pp_new_aligned_nothrow(size_t size, size_t alignment), "_Znwm" ALIGNED NOTHROW) {
    return pp_module_is_probe((uintptr_t)pp_new_aligned) ? aligned_alloc(alignment, size + !size)
                                                         : pp_new_aligned(size, alignment);
}

OPERATOR(void pp_delete(void *memory), "_ZdlPv") {
    free(memory);
}

OPERATOR(void pp_delete_aligned(void *memory, size_t alignment), "_ZdlPv" ALIGNED) {
    (void)alignment;
    free(memory);
}

OPERATOR(void pp_delete_array(void *memory), "_ZdaPv") {
    pp_delete(memory);
}

OPERATOR(void pp_delete_array_aligned(void *memory, size_t alignment), "_ZdaPv" ALIGNED) {
    pp_delete_aligned(memory, alignment);
}

OPERATOR(void pp_delete_array_sized(void *memory), "_ZdaPvm") {
    pp_delete_array(memory);
}

OPERATOR(void pp_delete_sized_aligned(void *memory, size_t size, size_t alignment),
         "_ZdlPvm" ALIGNED) {
    (void)size;
    pp_delete_aligned(memory, alignment);
}

OPERATOR(void pp_delete_array_sized_aligned(void *memory, size_t size, size_t alignment),
         "_ZdaPvm" ALIGNED) {
    (void)size;
    pp_delete_array_aligned(memory, alignment);
}

SAME_AS(pp_new_nothrow, _ZnamRKSt9nothrow_t, "_Znwm" NOTHROW);
SAME_AS(pp_new_aligned_nothrow, _ZnamSt11align_val_tRKSt9nothrow_t, "_Znwm" ALIGNED NOTHROW);
SAME_AS(pp_delete_array, _ZdlPvm, "_ZdaPv");
SAME_AS(pp_delete_array, _ZdlPvRKSt9nothrow_t, "_ZdaPv");
SAME_AS(pp_delete_array_sized, _ZdaPvRKSt9nothrow_t, "_ZdaPvm");
SAME_AS(pp_delete_array_aligned, _ZdlPvSt11align_val_tRKSt9nothrow_t, "_ZdaPv" ALIGNED);
SAME_AS(pp_delete_array_aligned, _ZdaPvSt11align_val_tRKSt9nothrow_t, "_ZdaPv" ALIGNED);

/* tcmalloc's and mimalloc's names for them. */
SAME_AS(pp_new, tc_new, "_Znwm");
SAME_AS(pp_new, tc_newarray, "_Znwm");
SAME_AS(pp_new, mi_new, "_Znwm");
SAME_AS(pp_new_aligned, tc_new_aligned, "_Znwm" ALIGNED);
SAME_AS(pp_new_aligned, tc_newarray_aligned, "_Znwm" ALIGNED);
SAME_AS(pp_new_aligned, mi_new_aligned, "_Znwm" ALIGNED);
SAME_AS(pp_new_nothrow, tc_new_nothrow, "_Znwm" NOTHROW);
SAME_AS(pp_new_nothrow, tc_newarray_nothrow, "_Znwm" NOTHROW);
SAME_AS(pp_new_nothrow, mi_new_nothrow, "_Znwm" NOTHROW);
SAME_AS(pp_new_aligned_nothrow, tc_new_aligned_nothrow, "_Znwm" ALIGNED NOTHROW);
SAME_AS(pp_new_aligned_nothrow, tc_newarray_aligned_nothrow, "_Znwm" ALIGNED NOTHROW);
SAME_AS(pp_new_aligned_nothrow, mi_new_aligned_nothrow, "_Znwm" ALIGNED NOTHROW);
SAME_AS(pp_delete, tc_free_sized, "_ZdlPv");
SAME_AS(pp_delete, tc_delete, "_ZdlPv");
SAME_AS(pp_delete, tc_delete_sized, "_ZdlPv");
SAME_AS(pp_delete, tc_delete_nothrow, "_ZdlPv");
SAME_AS(pp_delete, tc_delete_aligned, "_ZdlPv");
SAME_AS(pp_delete, tc_delete_sized_aligned, "_ZdlPv");
SAME_AS(pp_delete, tc_delete_aligned_nothrow, "_ZdlPv");
SAME_AS(pp_delete, tc_deletearray, "_ZdlPv");
SAME_AS(pp_delete, tc_deletearray_sized, "_ZdlPv");
SAME_AS(pp_delete, tc_deletearray_nothrow, "_ZdlPv");
SAME_AS(pp_delete, tc_deletearray_aligned, "_ZdlPv");
SAME_AS(pp_delete, tc_deletearray_sized_aligned, "_ZdlPv");
SAME_AS(pp_delete, tc_deletearray_aligned_nothrow, "_ZdlPv");
