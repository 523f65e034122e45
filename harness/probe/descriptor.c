#include "probe/descriptor.h"

#include "probe/interpose/machine_fault.h"
#include "probe/kernel.h"
#include "probe/ledger_site.h"
#include "probe/machine/file_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

enum {
    COMPARED = 4096, /* higher descriptors are seen only by the interposers */
    BATCH = 64,
    /* Few other things in a program are such odd numbers. */
    FIRST_NUMBER = 613,
    NUMBER_STEP = 2,
};

static bool renumbers;
static _Atomic unsigned numbers_given;

static _Atomic uint64_t known[COMPARED / BATCH];

static uint64_t bit_of(int descriptor) {
    return UINT64_C(1) << descriptor % BATCH;
}

int pp_descriptor_opened(int descriptor) {
    if (descriptor < 0 && (errno == EMFILE || errno == ENFILE))
        pp_machine_refused(PP_RESOURCE_DESCRIPTOR, 0);
    if (descriptor < 0)
        return descriptor;
    if (descriptor < COMPARED)
        atomic_fetch_or_explicit(&known[descriptor / BATCH], bit_of(descriptor),
                                 memory_order_relaxed);
    pp_ledger_remove(PP_RESOURCE_DESCRIPTOR, (uintptr_t)descriptor);
    pp_ledger_add(PP_RESOURCE_DESCRIPTOR, (uintptr_t)descriptor, 0);
    return descriptor;
}

void pp_descriptor_renumber(void) {
    renumbers = true;
}

bool pp_descriptor_is_renumbered(int descriptor) {
    return descriptor >= FIRST_NUMBER && descriptor < PP_DESCRIPTOR_NUMBERS;
}

int pp_descriptor_given(int descriptor) {
    if (descriptor <= STDERR_FILENO || !renumbers || pp_owner_get() == PP_OWNER_HARNESS)
        return pp_descriptor_opened(descriptor);
    /* Numbers that have been closed may linger in memory, so they come round again late. */
    int wanted = FIRST_NUMBER +
                 (int)(NUMBER_STEP * numbers_given++ % (PP_DESCRIPTOR_NUMBERS - FIRST_NUMBER));
    bool closes = pp_kernel_call(SYS_fcntl, descriptor, F_GETFD) & FD_CLOEXEC;
    long moved = pp_kernel_call(SYS_fcntl, descriptor, closes ? F_DUPFD_CLOEXEC : F_DUPFD, wanted);
    bool usable = moved >= 0 && moved < PP_DESCRIPTOR_NUMBERS;
    pp_kernel_call(SYS_close, usable ? descriptor : moved);
    return pp_descriptor_opened(usable ? (int)moved : descriptor);
}

void pp_descriptor_closing(int descriptor) {
    if (descriptor < 0)
        return;
    pp_machine_closing(descriptor);
    if (descriptor < COMPARED)
        atomic_fetch_and_explicit(&known[descriptor / BATCH], ~bit_of(descriptor),
                                  memory_order_relaxed);
    pp_ledger_remove(PP_RESOURCE_DESCRIPTOR, (uintptr_t)descriptor);
}

/* One poll tells which of a batch are open, in a tenth of the time that listing /proc takes. */
static uint64_t open_in_batch(int batch) {
    struct pollfd polled[BATCH];
    for (int i = 0; i < BATCH; i++)
        polled[i] = (struct pollfd){.fd = batch * BATCH + i};
    if (pp_kernel_call(SYS_ppoll, polled, BATCH, &(struct timespec){0}) < 0)
        return known[batch];
    uint64_t open = 0;
    for (int i = 0; i < BATCH; i++)
        if (!(polled[i].revents & POLLNVAL))
            open |= bit_of(i);
    return open;
}

static void compare(bool charges) {
    bool spills = true;
    for (int batch = 0; batch < COMPARED / BATCH; batch++) {
        uint64_t before = known[batch];
        if (!before && !spills)
            continue;
        uint64_t open = open_in_batch(batch);
        for (uint64_t changed = before ^ open; changed; changed &= changed - 1) {
            int descriptor = batch * BATCH + __builtin_ctzll(changed);
            if (before & bit_of(descriptor)) {
                /* poll takes one that was opened with O_PATH for closed. */
                if (pp_kernel_call(SYS_fcntl, descriptor, F_GETFD) < 0)
                    pp_descriptor_closing(descriptor);
                continue;
            }
            known[batch] |= bit_of(descriptor);
            if (charges)
                pp_site_record(pp_site_find(PP_RESOURCE_DESCRIPTOR, PP_OWNER_OTHER, NULL),
                               (uintptr_t)descriptor, 0);
        }
        /* The kernel hands out the lowest free number, so nothing unknown lies past an empty upper
         * half. */
        spills = open >> BATCH / 2;
    }
}

void pp_descriptor_baseline(void) {
    compare(false);
}

void pp_descriptor_reconcile(void) {
    compare(true);
}
