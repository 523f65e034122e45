#include "lua/capability.h"

#include "loader/loader.h"
#include "loader/own_api.h"
#include "lua/extension.h"
#include "lua/failure.h"
#include "lua/fields.h"
#include "text/suggest.h"

#include <string.h>

static const char *find(const char *const *names, const char *wanted) {
    for (; names && *names; names++)
        if (**names == *wanted && strcmp(*names, wanted) == 0)
            return *names;
    return NULL;
}

static void offer_all(const char *const *names, pp_suggestion *suggestion) {
    for (; names && *names; names++)
        pp_suggestion_offer(suggestion, *names);
}

static bool has_family_of(const char *const *names, const char *name) {
    size_t length = strcspn(name, ".");
    for (; names && *names; names++)
        if (strncmp(*names, name, length) == 0 && strcspn(*names, ".") == length)
            return true;
    return false;
}

/* Whether an unknown name may be under the prefix of some other backend's own API. A file is read
 * with no backend open, so what is not to pass for that is a slip in one of the harness's names. */
static bool is_another_backends(const pp_suggestion *unknown) {
    const size_t slip = 2;
    const char *name = unknown->wrong, *dot = strchr(name, '.');
    bool is_ours = has_family_of(pp_loader_capabilities(), name);
    for (const pp_extension *each = pp_extensions(); each; each = each->next)
        is_ours |= has_family_of(each->capabilities, name);
    return dot && dot != name && dot[1] && !is_ours && !pp_own_api_claims(name) &&
           (!unknown->nearest || unknown->distance > slip || pp_own_api_claims(unknown->nearest));
}

/* Leaves the nearest in `suggestion` if it is not. */
static bool is_known(pp_suggestion *suggestion) {
    const char *name = find(pp_loader_capabilities(), suggestion->wrong);
    for (const pp_extension *each = pp_extensions(); each && !name; each = each->next)
        name = find(each->capabilities, suggestion->wrong);
    if (name)
        return true;
    offer_all(pp_loader_capabilities(), suggestion);
    for (const pp_extension *each = pp_extensions(); each; each = each->next)
        offer_all(each->capabilities, suggestion);
    return false;
}

const char *pp_capability_check(lua_State *L, int index) {
    pp_suggestion suggestion = {.wrong = luaL_checkstring(L, index)};
    if (!is_known(&suggestion) && !is_another_backends(&suggestion))
        pp_raise_unknown(L, "capability", suggestion.wrong, suggestion.nearest);
    return suggestion.wrong;
}

const char *pp_bound_check(lua_State *L, int index) {
    pp_suggestion suggestion = {.wrong = luaL_checkstring(L, index)};
    if (find(pp_loader_bounds(), suggestion.wrong))
        return suggestion.wrong;
    offer_all(pp_loader_bounds(), &suggestion);
    if (!is_another_backends(&suggestion))
        pp_raise_unknown(L, "bound", suggestion.wrong, suggestion.nearest);
    return suggestion.wrong;
}

/* Returns null if the capability holds, or why it does not. */
static const char *lacks(const char *capability) {
    for (const pp_extension *each = pp_extensions(); each; each = each->next)
        if (find(each->capabilities, capability))
            return each->lacks(capability);
    return pp_loader_has(capability) ? NULL : "the backend does not offer it";
}

bool pp_capability_holds(const char *capability) {
    return !lacks(capability);
}

void pp_capability_require(const char *capability) {
    const char *reason = lacks(capability);
    pp_suggestion suggestion = {.wrong = capability};
    if (reason && pp_own_api_claims(capability) && !is_known(&suggestion))
        pp_slip(NULL, "unknown capability '%s'; did you mean '%s'?", capability,
                suggestion.nearest);
    if (reason && pp_loader_withdrawer(capability))
        pp_skip("needs the capability %s: the backend declares that it %s", capability,
                pp_loader_withdrawer(capability));
    if (reason)
        pp_skip("needs the capability %s: %s", capability, reason);
}
