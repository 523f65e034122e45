#include "probe/program/census.h"

#include "probe/descriptor.h"
#include "probe/kernel.h"
#include "probe/ledger_site.h"
#include "probe/module.h"
#include "probe/program/authorship.h"

#include <stdio.h>

/* A thread that is only slow to end is no leak. One that ends gives the others more time. */
#define QUIET_TIME (2 * PP_SECOND)
#define NAP (10 * PP_MILLISECOND)

static uint64_t key_of(const pp_site *site) {
    uint64_t key = site->resource;
    for (uint32_t index = 0; site->stack && index < site->stack->depth; index++) {
        pp_module module;
        if (pp_module_find(site->stack->frames[index], &module))
            key = pp_mix(key, site->stack->frames[index] - module.bias);
    }
    return key;
}

static const pp_site *find_site(uint64_t key) {
    const pp_site *site = pp_site_newest();
    while (site && (!site->live || key_of(site) != key))
        site = site->older;
    return site;
}

static void let_threads_end(const pp_errand *errand) {
    const pp_site *site = errand->suspect_count ? find_site(errand->suspects[0]) : NULL;
    if (!site || !pp_ledger_read(PP_RESOURCE_THREAD).live)
        return;
    uint64_t patience = site->resource == PP_RESOURCE_THREAD ? QUIET_TIME : QUIET_TIME / 8;
    for (uint64_t quiet = 0, fewest = site->live; quiet < patience && fewest;) {
        pp_kernel_sleep(NAP);
        quiet = site->live < fewest ? 0 : quiet + NAP;
        fewest = site->live < fewest ? site->live : fewest;
    }
}

static void name_suspects(const pp_errand *errand) {
    for (uint32_t index = 0; index < errand->suspect_count; index++) {
        const pp_site *site = find_site(errand->suspects[index]);
        if (!site)
            continue;
        if (!pp_finding_begun()) {
            fcloseall();
            pp_finding_exit_with(0);
            pp_finding_begin(PP_FINDING_LEAK, NULL, NULL, "leaked");
        }
        pp_site_note(site, site->live, site->bytes);
    }
    if (pp_finding_begun())
        pp_finding_end();
}

void pp_census_take(pp_link *link) {
    pp_owner outer = pp_owner_swap(PP_OWNER_HARNESS);
    let_threads_end(&link->errand);
    pp_descriptor_reconcile();
    for (const pp_site *site = pp_site_newest(); site; site = site->older) {
        if (!site->live || !pp_authorship_answers_for(site->resource, site->stack))
            continue;
        uint32_t index = link->news.site_count++;
        if (index < PP_LINK_SITES)
            link->sites[index] =
                (pp_site_count){key_of(site), site->live, site->bytes, site->resource};
    }
    name_suspects(&link->errand);
    pp_owner_swap(outer);
}
