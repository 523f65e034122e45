#include "probe/block.h"
#include "probe/finding.h"
#include "probe/heap.h"
#include "probe/libc_heap.h"
#include "probe/module.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    POISONED_BYTES = 64 << 10, /* the rest of a larger block is made zeros, which take no memory */
    SMALL_SLOTS = 2048,
    MEDIUM_SLOTS = 128,
    LARGE_SLOTS = 4
};

/* A ring for each range of sizes bounds the bytes held without counting them. */
static const struct {
    size_t largest, first, length;
} rings[] = {
    {4 << 10, LARGE_SLOTS + MEDIUM_SLOTS, SMALL_SLOTS},
    {256 << 10, LARGE_SLOTS, MEDIUM_SLOTS},
    {32 << 20, 0, LARGE_SLOTS}, /* the C library unmaps a larger one, so its use crashes */
};

#define RING_COUNT (sizeof rings / sizeof rings[0])

static struct {
    _Atomic size_t admitted[RING_COUNT];
    _Atomic(pp_block *) slots[LARGE_SLOTS + MEDIUM_SLOTS + SMALL_SLOTS];
} held;

void pp_block_report(const pp_block *block, const char *problem, const char *action) {
    pp_finding_begin(PP_FINDING_VIOLATION, NULL, NULL, "a heap block of %zu bytes %s", block->size,
                     problem);
    if (action)
        pp_finding_note(pp_stack_here(), "%s at", action);
    if (block->freed_at)
        pp_finding_note(block->freed_at, "freed at");
    pp_finding_note(block->site->stack, "allocated at");
    pp_finding_end();
}

static size_t poisoned_size(const pp_block *block) {
    size_t room = (size_t)((const char *)block - block->start);
    return room < POISONED_BYTES ? room : POISONED_BYTES;
}

static pp_range rest_of(const pp_block *block) {
    return (pp_range){(uintptr_t)block->start + poisoned_size(block), (uintptr_t)block};
}

static pp_range whole_pages(pp_range range) {
    uintptr_t page = (uintptr_t)getpagesize(), start = (range.start + page - 1) / page * page;
    uintptr_t end = range.end / page * page;
    return start < end ? (pp_range){start, end} : (pp_range){range.end, range.end};
}

static void clear_rest(const pp_block *block) {
    pp_range rest = rest_of(block), pages = whole_pages(rest);
    if (pages.start == pages.end ||
        madvise((void *)pages.start, pages.end - pages.start, MADV_DONTNEED) != 0)
        pages.start = pages.end;
    memset((void *)rest.start, 0, pages.start - rest.start);
    memset((void *)pages.end, 0, rest.end - pages.end);
}

static uint64_t any_bits(uintptr_t start, uintptr_t end) {
    uint64_t bits = 0;
    for (const uint64_t *word = (const uint64_t *)start; (uintptr_t)word < end; word++)
        bits |= *word;
    return bits;
}

/* Only a page that has been touched since is in memory. */
static uint64_t damage_to_rest(const pp_block *block) {
    pp_range rest = rest_of(block), pages = whole_pages(rest);
    uint64_t damage = any_bits(rest.start, pages.start) | any_bits(pages.end, rest.end);
    size_t page = (size_t)getpagesize();
    unsigned char present[512];
    for (uintptr_t start = pages.start; start < pages.end; start += sizeof present * page) {
        size_t count = (pages.end - start) / page;
        count = count < sizeof present ? count : sizeof present;
        bool known = mincore((void *)start, count * page, present) == 0;
        for (size_t i = 0; i < count; i++)
            if (!known || present[i] & 1)
                damage |= any_bits(start + i * page, start + (i + 1) * page);
    }
    return damage;
}

static void verify(const pp_block *block) {
    const uint64_t *words = (const void *)block->start;
    size_t size = poisoned_size(block);
    /* Each word equals the next only if all equal the first. */
    if ((size &&
         (*words != PP_HEAP_POISON || memcmp(words, words + 1, size - sizeof *words) != 0)) ||
        (size == POISONED_BYTES && damage_to_rest(block)))
        pp_block_report(block, "was written to after it was freed", NULL);
}

static void release(pp_block *block) {
    /* Whoever gets this memory next must not look like a user of a freed block. */
    char *start = block->start;
    memset(start, 0, poisoned_size(block));
    atomic_store_explicit(&block->seal, 0, memory_order_relaxed);
    block->start = NULL; /* nor may it seem to be referred to */
    pp_libc_heap()->free(start);
}

static void put(_Atomic(pp_block *) *slot, pp_block *block) {
    pp_block *older = atomic_exchange(slot, block);
    if (older) {
        verify(older);
        release(older);
    }
}

void pp_quarantine_admit(pp_block *block) {
    size_t ring = 0;
    while (ring < RING_COUNT && block->size > rings[ring].largest)
        ring++;
    if (ring == RING_COUNT) {
        release(block);
        return;
    }
    memset(block->start, PP_HEAP_POISON & 0xff, poisoned_size(block));
    if (poisoned_size(block) == POISONED_BYTES)
        clear_rest(block);
    size_t turn = atomic_fetch_add_explicit(&held.admitted[ring], 1, memory_order_relaxed);
    put(&held.slots[rings[ring].first + turn % rings[ring].length], block);
}

static size_t slots_used(size_t ring) {
    size_t admitted = held.admitted[ring];
    return admitted < rings[ring].length ? admitted : rings[ring].length;
}

void pp_heap_search_freed(const void *address, bool writes) {
    for (size_t ring = 0; ring < RING_COUNT; ring++)
        for (size_t i = 0; i < slots_used(ring); i++) {
            const pp_block *block = held.slots[rings[ring].first + i];
            if (block && (uintptr_t)address - (uintptr_t)block->start < block->size)
                pp_block_report(block,
                                writes ? "was written to after it was freed"
                                       : "was read after it was freed",
                                writes ? "written" : "read");
        }
}

void pp_heap_verify(void) {
    for (size_t ring = 0; ring < RING_COUNT; ring++)
        for (size_t i = 0; i < slots_used(ring); i++) {
            /* Taken out meanwhile, so that no other thread releases it under us. */
            _Atomic(pp_block *) *slot = &held.slots[rings[ring].first + i];
            pp_block *block = atomic_exchange(slot, NULL);
            if (block) {
                verify(block);
                put(slot, block);
            }
        }
}
