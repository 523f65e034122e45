#include "lua/capability.h"

#include "loader/loader.h"
#include "lua/extension.h"
#include "lua/failure.h"
#include "lua/fields.h"
#include "text/suggest.h"

#include <string.h>

static const char *find(const char *const *names, const char *wanted) {
    for (; names && *names; names++)
        if (strcmp(*names, wanted) == 0)
            return *names;
    return NULL;
}

static void offer_all(const char *const *names, pp_suggestion *suggestion) {
    for (; names && *names; names++)
        pp_suggestion_offer(suggestion, *names);
}

const char *pp_capability_check(lua_State *L, int index) {
    pp_suggestion suggestion = {.wrong = luaL_checkstring(L, index)};
    const char *name = find(pp_loader_capabilities(), suggestion.wrong);
    for (const pp_extension *each = pp_extensions(); each && !name; each = each->next)
        name = find(each->capabilities, suggestion.wrong);
    if (name)
        return name;
    offer_all(pp_loader_capabilities(), &suggestion);
    for (const pp_extension *each = pp_extensions(); each; each = each->next)
        offer_all(each->capabilities, &suggestion);
    pp_raise_unknown(L, "capability", suggestion.wrong, suggestion.nearest);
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
    if (reason && pp_loader_withdrawer(capability))
        pp_skip("needs the capability %s: the backend declares that it %s", capability,
                pp_loader_withdrawer(capability));
    if (reason)
        pp_skip("needs the capability %s: %s", capability, reason);
}
