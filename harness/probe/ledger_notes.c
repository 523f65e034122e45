/* Reads the ledger's sites to tell who made what is still alive. */
#include "probe/finding.h"
#include "probe/ledger_site.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_NOTED = 6
};

typedef struct share {
    const pp_site *site;
    int64_t count, bytes;
} share;

const char *pp_ledger_name(pp_resource resource) {
    static const char *const names[PP_RESOURCE_COUNT] = {
        [PP_RESOURCE_BLOCK] = "heap block",      [PP_RESOURCE_THREAD] = "thread",
        [PP_RESOURCE_DESCRIPTOR] = "descriptor", [PP_RESOURCE_THREAD_KEY] = "thread key",
        [PP_RESOURCE_MAPPING] = "mapping",       [PP_RESOURCE_CONTEXT] = "driver context",
        [PP_RESOURCE_STREAM] = "driver stream",  [PP_RESOURCE_EVENT_POOL] = "driver event pool",
        [PP_RESOURCE_EVENT] = "driver event",    [PP_RESOURCE_DEVICE_OBJECT] = "device object",
    };
    return names[resource];
}

/* Threads come first because they keep the rest alive, and the heap last because the rest use it.
 */
const pp_resource pp_ledger_blame_order[PP_RESOURCE_COUNT] = {
    PP_RESOURCE_THREAD,  PP_RESOURCE_CONTEXT,       PP_RESOURCE_STREAM,     PP_RESOURCE_EVENT_POOL,
    PP_RESOURCE_EVENT,   PP_RESOURCE_DEVICE_OBJECT, PP_RESOURCE_DESCRIPTOR, PP_RESOURCE_THREAD_KEY,
    PP_RESOURCE_MAPPING, PP_RESOURCE_BLOCK,
};

void pp_ledger_mark(void) {
    for (pp_site *site = pp_site_newest(); site; site = site->older) {
        site->marked_live = site->live;
        site->marked_bytes = site->bytes;
    }
}

static share share_of(const pp_site *site, bool since_mark) {
    return (share){site, (int64_t)(site->live - (since_mark ? site->marked_live : 0)),
                   (int64_t)(site->bytes - (since_mark ? site->marked_bytes : 0))};
}

static bool outranks(share one, share other) {
    return one.count != other.count ? one.count > other.count : one.bytes > other.bytes;
}

pp_owner pp_ledger_grower(pp_resource resource) {
    share sums[PP_OWNER_COUNT] = {0};
    for (const pp_site *site = pp_site_newest(); site; site = site->older)
        if (site->resource == resource) {
            share part = share_of(site, true);
            sums[site->owner].count += part.count;
            sums[site->owner].bytes += part.bytes;
        }
    pp_owner most = PP_OWNER_OTHER;
    for (pp_owner owner = 0; owner < PP_OWNER_COUNT; owner++)
        if (outranks(sums[owner], sums[most]))
            most = owner;
    return most;
}

static void note_share(share part) {
    char size[48] = "";
    if (part.bytes > 0)
        snprintf(size, sizeof size, " (%" PRId64 " bytes)", part.bytes);
    const char *name = pp_ledger_name(part.site->resource);
    const char *origin = part.site->stack ? "at" : "by a call that Poolproof does not watch";
    if (part.count > 0)
        pp_finding_note(part.site->stack, "%" PRId64 " %s%s%s made %s", part.count, name,
                        part.count == 1 ? "" : "s", size, origin);
    else
        pp_finding_note(part.site->stack, "larger %ss%s made %s", name, size, origin);
}

void pp_site_note(const pp_site *site, uint64_t count, uint64_t bytes) {
    note_share((share){site, (int64_t)count, (int64_t)bytes});
}

static void note_largest(pp_resource resource, bool since_mark) {
    share largest[MOST_NOTED] = {0};
    size_t sites = 0;
    for (const pp_site *site = pp_site_newest(); site; site = site->older) {
        share part = share_of(site, since_mark);
        if (site->resource != resource || !outranks(part, (share){0}))
            continue;
        sites++;
        for (share *place = largest; place < largest + MOST_NOTED; place++)
            if (!outranks(*place, part)) {
                share displaced = *place;
                *place = part;
                part = displaced;
            }
    }
    for (size_t i = 0; i < sites && i < MOST_NOTED; i++)
        note_share(largest[i]);
    if (sites > MOST_NOTED)
        pp_finding_note(NULL, "%zu more stacks made the other %ss", sites - MOST_NOTED,
                        pp_ledger_name(resource));
}

void pp_ledger_note_makers(pp_resource resource) {
    note_largest(resource, false);
}

void pp_ledger_note_growth(pp_resource resource) {
    note_largest(resource, true);
}
