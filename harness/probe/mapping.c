/* The interposers for calls that map memory, and the ledger of what they have mapped. The C
 * library's heap and thread stacks, and the dynamic loader, do not come this way. */
#include "probe/mapping.h"

#include "probe/arena.h"
#include "probe/coverage.h"
#include "probe/exemptions.h"
#include "probe/fault.h"
#include "probe/interpose/machine_fault.h"
#include "probe/interpose/real.h"
#include "probe/kernel.h"
#include "probe/ledger_site.h"
#include "probe/lock.h"
#include "probe/module.h"
#include "probe/schedule.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/shm.h>

typedef struct mapping {
    _Atomic(struct mapping *) next;
    pp_range range;
    pp_site *site;
} mapping;

/* The lock is held across each system call, so that an address is forgotten before the kernel gives
 * it to another thread. */
static pp_lock lock;
static _Atomic(mapping *) live, spare;

static size_t size_of(pp_range range) {
    return range.end - range.start;
}

static pp_range pages_at(uintptr_t start, size_t size) {
    size_t page = (size_t)getpagesize();
    return (pp_range){start, start + (size + page - 1) / page * page};
}

static void remember(pp_site *site, pp_range range) {
    if (!site || range.start >= range.end)
        return;
    mapping *entry = spare;
    if (entry)
        spare = entry->next;
    else
        entry = pp_arena_take(sizeof *entry);
    *entry = (mapping){live, range, site};
    live = entry;
    pp_site_charge(site, size_of(range));
}

/* What is left of a mapping on either side stays. Returns the site of one that was hit, or null. */
static pp_site *forget(pp_range gone) {
    pp_site *site = NULL;
    for (_Atomic(mapping *) *link = &live; *link;) {
        mapping *entry = *link;
        pp_range range = entry->range;
        if (range.end <= gone.start || gone.end <= range.start) {
            link = &entry->next;
            continue;
        }
        site = entry->site;
        *link = entry->next;
        entry->next = spare;
        spare = entry;
        pp_site_refund(site, size_of(range));
        remember(site, (pp_range){range.start, gone.start});
        remember(site, (pp_range){gone.end, range.end});
        if (range.start <= gone.start && gone.end <= range.end)
            break;
    }
    return site;
}

/* Null unless what is mapped now is the backend's. */
static pp_site *site_for(uintptr_t caller) {
    if (pp_owner_get() == PP_OWNER_HARNESS || pp_stack_capturing() || pp_exempt_mapper(caller))
        return NULL;
    pp_site *site = pp_site_find(PP_RESOURCE_MAPPING, pp_owner_get(), pp_stack_here());
    return site->exempt ? NULL : site;
}

static bool fails(const pp_site *site, const char *call) {
    return site && pp_fault_fires(PP_FAULT_MMAP, call);
}

static bool is_error(long result) {
    return (unsigned long)result > -4096UL;
}

static long finish(long result) {
    if (!is_error(result))
        return result;
    errno = (int)-result;
    return -1;
}

static void *finish_mapping(uintptr_t caller, long result, size_t size) {
    if (!is_error(result) && !pp_module_is_probe(caller))
        pp_schedule_note_fresh((void *)result, size);
    return (void *)finish(result);
}

/* The probe's own records come from the kernel too, and may be wanted under the lock. */
static bool is_ours(uintptr_t caller) {
    return pp_module_is_probe(caller);
}

static pp_range own_mappings[1024];
static _Atomic size_t own_count;

static long remember_own(long result, size_t size, int flags) {
    size_t index = is_error(result) || flags & MAP_SHARED ? SIZE_MAX : own_count++;
    if (index < sizeof own_mappings / sizeof *own_mappings)
        own_mappings[index] = pages_at((uintptr_t)result, size);
    return result;
}

static size_t count_own(void) {
    return MIN(own_count, sizeof own_mappings / sizeof *own_mappings);
}

static void forget_own(const void *address) {
    for (size_t index = 0; index < count_own(); index++)
        if (own_mappings[index].start == (uintptr_t)address)
            own_mappings[index] = (pp_range){0};
}

pp_range pp_mapping_next_own(pp_range range) {
    extern char __ehdr_start[] __attribute__((visibility("hidden")));
    extern char _end[] __attribute__((visibility("hidden")));
    pp_range next = {range.end, range.end};
    for (size_t index = 0; index <= count_own(); index++) {
        pp_range own = index < count_own() ? own_mappings[index]
                                           : (pp_range){(uintptr_t)__ehdr_start, (uintptr_t)_end};
        if (own.end > range.start && own.start < next.start)
            next = (pp_range){MAX(own.start, range.start), MIN(own.end, range.end)};
    }
    return next;
}

void *pp_mapping_map(uintptr_t caller, void *address, size_t size, int protection, int flags,
                     int file, off_t offset) {
    /* Mapping over what is mapped only commits or drops its pages, and it stays its maker's. */
    bool replaces = flags & MAP_FIXED && pp_kernel_call(SYS_msync, address, size, MS_ASYNC) == 0;
    if (is_ours(caller) && !replaces)
        return (void *)finish(remember_own(
            pp_kernel_call(SYS_mmap, address, size, protection, flags, file, offset), size, flags));
    pp_site *site = replaces ? NULL : site_for(caller);
    if (!site)
        return finish_mapping(
            caller, pp_kernel_call(SYS_mmap, address, size, protection, flags, file, offset), size);
    if (fails(site, "mmap"))
        return (void *)finish(-ENOMEM);
    pp_lock_acquire(&lock);
    long result = pp_kernel_call(SYS_mmap, address, size, protection, flags, file, offset);
    if (!is_error(result)) {
        if (flags & MAP_FIXED)
            forget(pages_at((uintptr_t)result, size));
        remember(site, pages_at((uintptr_t)result, size));
    }
    pp_lock_release(&lock);
    /* Huge pages are refused wherever none are set aside, and a backend must cope with that. */
    if (result == -ENOMEM && !(flags & MAP_HUGETLB))
        pp_machine_refused(PP_RESOURCE_MAPPING, size);
    return finish_mapping(caller, result, size);
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    return pp_mapping_map(PP_CALLER, address, size, protection, flags, file, offset);
}

extern __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

int pp_mapping_unmap(uintptr_t caller, void *address, size_t size) {
    if (is_ours(caller))
        forget_own(address);
    if (!live || is_ours(caller))
        return (int)finish(pp_kernel_call(SYS_munmap, address, size));
    pp_lock_acquire(&lock);
    long result = pp_kernel_call(SYS_munmap, address, size);
    if (result == 0)
        forget(pages_at((uintptr_t)address, size));
    pp_lock_release(&lock);
    return (int)finish(result);
}

int munmap(void *address, size_t size) {
    return pp_mapping_unmap(PP_CALLER, address, size);
}

void *pp_mapping_remap(uintptr_t caller, void *address, size_t old_size, size_t size, int flags,
                       void *target) {
    pp_site *site = site_for(caller);
    if (size > old_size && fails(site, "mremap"))
        return (void *)finish(-ENOMEM);
    pp_lock_acquire(&lock);
    long result = pp_kernel_call(SYS_mremap, address, old_size, size, flags, target);
    if (!is_error(result)) {
        bool copies = !old_size || flags & MREMAP_DONTUNMAP;
        pp_site *maker = copies ? NULL : forget(pages_at((uintptr_t)address, old_size));
        if (flags & MREMAP_FIXED)
            forget(pages_at((uintptr_t)result, size));
        remember(site ? site : maker, pages_at((uintptr_t)result, size));
    }
    pp_lock_release(&lock);
    return finish_mapping(caller, result, size);
}

void *mremap(void *address, size_t old_size, size_t size, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    return pp_mapping_remap(PP_CALLER, address, old_size, size, flags, target);
}

void *shmat(int segment, const void *address, int flags) {
    pp_site *site = site_for(PP_CALLER);
    if (fails(site, "shmat"))
        return (void *)finish(-ENOMEM);
    struct shmid_ds status = {0};
    pp_lock_acquire(&lock);
    long result = pp_kernel_call(SYS_shmat, segment, address, flags);
    if (!is_error(result) && pp_kernel_call(SYS_shmctl, segment, IPC_STAT, &status) == 0) {
        forget(pages_at((uintptr_t)result, status.shm_segsz));
        remember(site, pages_at((uintptr_t)result, status.shm_segsz));
    }
    pp_lock_release(&lock);
    return (void *)finish(result);
}

int shmdt(const void *address) {
    pp_lock_acquire(&lock);
    long result = pp_kernel_call(SYS_shmdt, address);
    const mapping *entry = live;
    while (entry && entry->range.start != (uintptr_t)address)
        entry = entry->next;
    if (result == 0 && entry)
        forget(entry->range);
    pp_lock_release(&lock);
    return (int)finish(result);
}

void *sbrk(intptr_t change) {
    pp_site *site = change > 0 ? site_for(PP_CALLER) : NULL;
    if (fails(site, "sbrk"))
        return (void *)finish(-ENOMEM);
    __typeof__(&sbrk) original = PP_ORIGINAL(sbrk);
    uintptr_t before = (uintptr_t)original(change), after = before + (uintptr_t)change;
    if (before != UINTPTR_MAX && (site || (change < 0 && live))) {
        pp_lock_acquire(&lock);
        if (site)
            remember(site, (pp_range){before, after});
        else
            forget((pp_range){after, before});
        pp_lock_release(&lock);
    }
    return (void *)before;
}
