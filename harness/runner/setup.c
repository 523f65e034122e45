#include "runner/setup.h"

#include "contract/contract.h"
#include "drivers/choice.h"
#include "reports/memory.h"
#include "reports/printable.h"
#include "runner/layout.h"
#include "worker/protocol.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    QUICK_TIMEOUT = 20,
    PROGRAM_TIMEOUT = 30,
    NIGHTLY_TIMEOUT = 120,
    LISTING_TIMEOUT = 60,
    LOAD_TIMEOUT = 10,
    SHORTEST_LOAD_TIMEOUT = 3,
#ifdef PP_SANITIZED
    SLOWDOWN = 5,
#else
    SLOWDOWN = 1,
#endif
};

void pp_words_add(pp_words *words, const char *word) {
    words->items = pp_grow(words->items, words->count, sizeof *words->items);
    words->items[words->count++] = word;
}

bool pp_setup_checks(const pp_setup *setup) {
    return setup->flags & PP_FLAG_CHECK;
}

const char *pp_setup_worker(const pp_setup *setup) {
    return pp_setup_checks(setup) ? pp_layout_checker() : pp_layout_worker();
}

bool pp_setup_load_contract(void) {
    const char *problem = pp_contract_load(pp_layout_suite());
    return !problem || pp_complain("%s", problem);
}

bool pp_setup_choose_driver(const pp_setup *setup) {
    const char *problem =
        pp_driver_choose(setup->flags & PP_FLAG_SYSTEM_DRIVER, pp_layout_library());
    return !problem || pp_complain("%s", problem);
}

bool pp_setup_prepare(pp_setup *setup) {
    if (pp_setup_checks(setup))
        return SLOWDOWN == 1 ? pp_setup_choose_driver(setup)
                             : pp_complain("a sanitizer build of Poolproof has no scheduler, and "
                                           "cannot check programs");
    if (pp_setup_choose_driver(setup))
        setup->backend_path = pp_layout_find_backend(setup->backend);
    return setup->backend_path;
}

void pp_setup_free(pp_setup *setup) {
    free(setup->options.items);
    free(setup->backend_path);
    json_decref(setup->code);
}

double pp_setup_case_timeout(const pp_setup *setup, double own) {
    /* Beyond a year, a deadline in nanoseconds could overflow. */
    const double longest = 365 * 86400.0;
    if (setup->timeout > 0)
        return setup->timeout;
    double usual = setup->flags & PP_FLAG_NIGHTLY ? NIGHTLY_TIMEOUT
                   : pp_setup_checks(setup)       ? PROGRAM_TIMEOUT
                                                  : QUICK_TIMEOUT;
    return SLOWDOWN * (own > longest ? longest : own > 0 ? own : usual);
}

double pp_setup_load_timeout(const pp_setup *setup) {
    if (pp_setup_checks(setup))
        return setup->timeout > LISTING_TIMEOUT ? setup->timeout : LISTING_TIMEOUT;
    /* A --timeout that suits short cases must not fail a large file or library. */
    if (setup->timeout > SLOWDOWN * SHORTEST_LOAD_TIMEOUT)
        return setup->timeout;
    return SLOWDOWN * (setup->timeout > 0 ? SHORTEST_LOAD_TIMEOUT : LOAD_TIMEOUT);
}

char **pp_setup_worker_arguments(const pp_setup *setup, const char *const *debug) {
    const size_t number_size = 24, count = PP_WORKER_OPTIONS + setup->options.count + 1;
    const char **arguments = pp_allocate(1, count * sizeof *arguments + 2 * number_size);
    char *seed = (char *)(arguments + count), *flags = seed + number_size;
    snprintf(seed, number_size, "%" PRIu64, setup->seed);
    snprintf(flags, number_size, "%u", setup->flags);
    arguments[0] = pp_setup_worker(setup);
    arguments[PP_WORKER_SUITE] = pp_layout_suite();
    arguments[PP_WORKER_BACKEND] = setup->backend_path ? setup->backend_path : "";
    arguments[PP_WORKER_SEED] = seed;
    arguments[PP_WORKER_FLAGS] = flags;
    arguments[PP_WORKER_CORPUS] = setup->corpus ? setup->corpus : "";
    for (int i = PP_WORKER_DEBUG; i < PP_WORKER_OPTIONS; i++)
        arguments[i] = debug ? debug[i - PP_WORKER_DEBUG] : "";
    for (size_t i = 0; i < setup->options.count; i++)
        arguments[PP_WORKER_OPTIONS + i] = setup->options.items[i];
    return (char **)arguments;
}
