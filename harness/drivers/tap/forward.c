#include "drivers/tap/forward.h"

#include "drivers/model/call_kind.h"
#include "probe/fault.h"
#include "probe/lock.h"

#include <string.h>

const pp_tap_api *pp_tapped_api;
_Thread_local pp_tap_route *pp_tap_next_route;

static void aim(pp_tap_route *route, void *target) {
    for (const pp_tap_observer *observer = pp_tapped_api->observers; observer->name; observer++)
        if (pp_call_names_match(observer->name, route->name))
            route->observer = observer;
    route->kind = pp_call_kind_of(route->name);
    route->target = (pp_tap_function)target;
}

int pp_tap_forward(PP_TAP_PARAMETERS) {
    pp_tap_route *route = pp_tap_next_route;
    pp_tap_call call = {pp_owner_swap(PP_OWNER_HARNESS), {a, b, c, d, e, f, g, h}};
    if (!route->target)
        aim(route, pp_tapped_api->find(route->name));
    pp_tap_function target = route->target;
    const pp_tap_observer *observer = route->observer;

    pp_owner_swap(call.caller);
    bool fails = pp_call_kind_is_swept(route->kind) && pp_fault_fires(PP_FAULT_DRIVER, route->name);
    pp_owner_swap(PP_OWNER_HARNESS);

    int result = target ? pp_tapped_api->out_of_memory : pp_tapped_api->unsupported;
    /* As on the simulator, a wait that is to fail waits first. */
    if (target && (!fails || route->kind == PP_CALL_SYNCHRONIZE)) {
        if (observer && observer->before)
            observer->before(&call);
        result = target(PP_TAP_ARGUMENTS);
        if (result == 0 && fails)
            result = pp_tapped_api->out_of_memory;
        else if (result == 0 && observer && observer->after)
            observer->after(&call);
    }
    pp_owner_swap(call.caller);
    return result;
}

void pp_tap_destroying_stream(const pp_tap_call *call) {
    pp_tap_remove(PP_RESOURCE_STREAM, call->arguments[0], true);
}

void pp_tap_destroying_event(const pp_tap_call *call) {
    pp_tap_remove(PP_RESOURCE_EVENT, call->arguments[0], true);
}

void pp_tap_destroying_object(const pp_tap_call *call) {
    pp_tap_remove(PP_RESOURCE_DEVICE_OBJECT, call->arguments[0], true);
}

/* A function pointer carries no data, so each route needs a function of its own. They are numbered
 * in octal. */
enum {
    ROUTES = 02000,
    LONGEST_NAME = 80
};

static pp_tap_route routes[ROUTES];
static char names[ROUTES][LONGEST_NAME];

#define TIMES_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define TIMES_64(X, n)                                                                             \
    TIMES_8(X, n##0)                                                                               \
    TIMES_8(X, n##1)                                                                               \
    TIMES_8(X, n##2)                                                                               \
    TIMES_8(X, n##3) TIMES_8(X, n##4) TIMES_8(X, n##5) TIMES_8(X, n##6) TIMES_8(X, n##7)
#define TIMES_512(X, n)                                                                            \
    TIMES_64(X, n##0)                                                                              \
    TIMES_64(X, n##1)                                                                              \
    TIMES_64(X, n##2)                                                                              \
    TIMES_64(X, n##3) TIMES_64(X, n##4) TIMES_64(X, n##5) TIMES_64(X, n##6) TIMES_64(X, n##7)
#define EACH_ROUTE(X) TIMES_512(X, 00) TIMES_512(X, 01)

#define DEFINE_ENTRY(number)                                                                       \
    static int enter_##number(PP_TAP_PARAMETERS) {                                                 \
        pp_tap_next_route = &routes[number];                                                       \
        return pp_tap_forward(PP_TAP_ARGUMENTS);                                                   \
    }
EACH_ROUTE(DEFINE_ENTRY)

#define LIST_ENTRY(number) enter_##number,
static const pp_tap_function entries[ROUTES] = {EACH_ROUTE(LIST_ENTRY)};

void *pp_tap_wrap(const char *name, void *target) {
    static pp_lock lock;
    pp_lock_acquire(&lock);
    size_t index = 0;
    while (index < ROUTES && routes[index].target && (void *)routes[index].target != target)
        index++;
    if (index < ROUTES && !routes[index].target) {
        routes[index].name = strncpy(names[index], name, LONGEST_NAME - 1);
        aim(&routes[index], target);
    }
    pp_lock_release(&lock);
    return index < ROUTES ? (void *)entries[index] : target;
}
