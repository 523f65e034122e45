#include "probe/memory/member_calls.h"

#include "probe/interpose/real.h"
#include "probe/memory/plain_hooks.h"

#include <fnmatch.h>

typedef enum use {
    UNUSED,
    READ,
    WRITTEN,
    READIED_AT_EXIT, /* a future, which the library makes ready as the thread ends */
} use;

typedef struct member {
    uintptr_t function;
    use own, other; /* of `this`, and of the first argument */
} member;

/* Each of them takes at most six words, and returns at most two. */
#define PARAMETERS char *own, char *other, long third, long fourth, long fifth, long sixth
typedef struct result {
    uintptr_t words[2];
} result;
typedef result member_function(PARAMETERS);

/* clang-format off */
#define EIGHT(each, n) \
    each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define SIXTY_FOUR(each, n) \
    EIGHT(each, n##0) EIGHT(each, n##1) EIGHT(each, n##2) EIGHT(each, n##3) \
    EIGHT(each, n##4) EIGHT(each, n##5) EIGHT(each, n##6) EIGHT(each, n##7)
#define OCTAL_NUMBERS(each) SIXTY_FOUR(each, 00) SIXTY_FOUR(each, 01) SIXTY_FOUR(each, 02)
/* clang-format on */

static member members[3 * 64];

/* A string begins with a pointer to its text, and its length. */
static void note(const char *object, use how, uintptr_t caller) {
    if (how == READ || how == WRITTEN)
        pp_hook_access(object, sizeof(char *) + sizeof(size_t), how == WRITTEN, caller);
    else if (how == READIED_AT_EXIT && pp_self)
        pp_self->view.publishes_at_exit = true;
}

static __attribute__((noinline)) member_function *begin(const member *called, const char *own,
                                                        const char *other, uintptr_t caller) {
    note(other, called->other, caller);
    note(own, called->own, caller);
    return (member_function *)called->function;
}

#define STAND_IN(number)                                                                           \
    static result stand_in_##number(PARAMETERS) {                                                  \
        return begin(&members[number], own, other, PP_CALLER)(own, other, third, fourth, fifth,    \
                                                              sixth);                              \
    }
#define ADDRESS(number) stand_in_##number,

OCTAL_NUMBERS(STAND_IN)
static member_function *const stand_ins[] = {OCTAL_NUMBERS(ADDRESS)};

static bool matches_any(const char *const *patterns, const char *name) {
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

/* `name` is the rest of the mangled name, after the class's. */
static member describe_string_member(const char *name) {
    static const char *const writers[] = {
        "C[12]E*",      "aSE*",        "pLE*",         "6appendE*",        "6assignE*",
        "5clearE*",     "5eraseE*",    "6insertE*",    "8pop_backE*",      "9push_backE*",
        "7replaceE*",   "7reserveE*",  "6resizeE*",    "4swapE*",          "9_M_appendE*",
        "9_M_assignE*", "8_M_eraseE*", "9_M_mutateE*", "1[04]_M_replace*", NULL};
    static const char *const readers[] = {
        "ixE*",     "2atE*",      "4backE*",  "5beginE*",
        "5c_strE*", "7compareE*", "4dataE*",  "5emptyE*",
        "3endE*",   "4findE*",    "5frontE*", "6lengthE*",
        "5rfindE*", "4sizeE*",    "1?find_*", "cvSt17basic_string_view*",
        NULL};
    if (!matches_any(writers, name) && !matches_any(readers, name))
        return (member){0};
    const char *first = strchr(name, 'E') + 1; /* the type of the first argument */
    bool takes = fnmatch("[OR]S4_*", first, 0) == 0, copies = fnmatch("RKS4_*", first, 0) == 0;
    return (member){.own = matches_any(writers, name) ? WRITTEN : READ,
                    .other = takes    ? WRITTEN
                             : copies ? READ
                                      : UNUSED};
}

static member describe(const char *name) {
    static const char string[] = "St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE";
    if (strncmp(name, "_ZN", strlen("_ZN")) != 0)
        return (member){0};
    name += strlen("_ZN");
    name += *name == 'K';
    if (strncmp(name, string, strlen(string)) == 0)
        return describe_string_member(name + strlen(string));
    bool defers = strcmp(name, "St13__future_base13_State_baseV211_Make_ready6_M_setEv") == 0;
    return (member){.own = defers ? READIED_AT_EXIT : UNUSED};
}

/* libstdc++ has fewer such members than there are stand-ins. */
uintptr_t pp_member_call_for(const char *name, uintptr_t function) {
    member wanted = describe(name);
    wanted.function = function;
    for (size_t index = 0; wanted.own && index < sizeof members / sizeof members[0]; index++)
        if (!members[index].function || members[index].function == function ||
            (uintptr_t)stand_ins[index] == function) {
            if (!members[index].function)
                members[index] = wanted;
            return (uintptr_t)stand_ins[index];
        }
    return 0;
}
