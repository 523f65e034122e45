/* The backend's heap blocks, and the C library's entry points to them. */
#include "probe/heap.h"
#include "probe/allocation.h"
#include "probe/block.h"
#include "probe/exemptions.h"
#include "probe/fault.h"
#include "probe/finding.h"
#include "probe/interpose/machine_fault.h"
#include "probe/kernel.h"
#include "probe/libc_heap.h"
#include "probe/schedule.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define LIVE UINT64_C(0x6c69766520626c6b)
#define FREED UINT64_C(0x667265656420626c)

enum {
    /* A new block's beginning is filled, so that code which counts on zeros fails, and always
     * alike. */
    JUNK_BYTES = 4 << 10,
    /* A guard reaches the tag, except in a block that has pages of its own. */
    LONGEST_GUARD = 64,
};

#define LARGEST_SEARCHED (UINT64_C(1) << 30)

static _Atomic bool any_tagged;
static _Atomic(const pp_foreign_heap *) foreign_heap;
static _Thread_local uintptr_t latest; /* complemented, so that it keeps no block from being lost */
static bool marks_private;
static _Atomic uint64_t private_blocks;

void pp_allocation_admit(const pp_foreign_heap *heap) {
    foreign_heap = heap;
}

static const pp_foreign_heap *foreign_owner(const void *memory) {
    const pp_foreign_heap *heap = atomic_load_explicit(&foreign_heap, memory_order_acquire);
    return heap && memory && heap->owns(memory) ? heap : NULL;
}

void *pp_allocation_latest(void) {
    return (void *)~latest;
}

static bool is_backends(uintptr_t caller) {
    return pp_owner_get() != PP_OWNER_HARNESS && !pp_stack_capturing() && !pp_exempt_caller(caller);
}

static pp_block *tag_place(void *memory) {
    size_t size = pp_libc_usable_size(memory);
    return size < sizeof(pp_block) ? NULL : (pp_block *)((char *)memory + size) - 1;
}

static uint64_t seal(const void *memory, uint64_t state) {
    return (uintptr_t)memory ^ state;
}

static bool is_sealed(const pp_block *block, const void *memory) {
    uint64_t found = atomic_load_explicit(&block->seal, memory_order_relaxed);
    return found == seal(memory, LIVE) || found == seal(memory, FREED);
}

/* Null unless the block is the backend's. */
static pp_block *find_tag(void *memory) {
    if (!memory || !atomic_load_explicit(&any_tagged, memory_order_relaxed))
        return NULL;
    pp_block *block = tag_place(memory);
    return block && is_sealed(block, memory) ? block : NULL;
}

static bool is_readable(const void *address) {
    return pp_kernel_call(SYS_faccessat, AT_FDCWD, address, F_OK) != -EFAULT;
}

static void *renew(void *memory, size_t size) {
    if (memory)
        pp_schedule_note_fresh(memory, size);
    return memory;
}

static void *allocate_plain(const pp_allocation *wanted, size_t size) {
    const pp_libc_allocator *libc = pp_libc_heap();
    void *memory = wanted->alignment ? libc->memalign(wanted->alignment, size)
                   : wanted->zeroed  ? libc->calloc(1, size)
                                     : libc->malloc(size);
    latest = ~(uintptr_t)renew(memory, size);
    if (memory && wanted->alignment && wanted->zeroed)
        memset(memory, 0, pp_libc_usable_size(memory));
    return memory;
}

static const pp_block *search_tags(uintptr_t from, uintptr_t end, bool even_freed) {
    for (uintptr_t at = from; at + sizeof(pp_block) <= end; at += 8) {
        const pp_block *tag = (const pp_block *)at;
        uint64_t found = atomic_load_explicit(&tag->seal, memory_order_relaxed);
        if (found == seal(tag->start, LIVE) || (even_freed && found == seal(tag->start, FREED)))
            return tag;
    }
    return NULL;
}

const pp_block *pp_block_find_live(const pp_block *from, uintptr_t end) {
    return search_tags((uintptr_t)from, end, false);
}

/* A block's tag is the first that follows any of its bytes. */
const pp_block *pp_block_around(const void *address) {
    const uintptr_t start = ((uintptr_t)address & ~(uintptr_t)7) + 8,
                    page = (uintptr_t)getpagesize();
    const pp_block *tag = NULL;
    for (uintptr_t at = start / page * page;
         !tag && at < start + LARGEST_SEARCHED && is_readable((void *)at); at += page)
        tag = search_tags(MAX(start, at + 8 - sizeof *tag), at + page, true);
    return tag && tag->site && (uintptr_t)address - (uintptr_t)tag->start < tag->size ? tag : NULL;
}

static size_t guard_size(const pp_block *block) {
    return MIN((size_t)((const char *)&block->start - block->start) - block->size, LONGEST_GUARD);
}

void pp_heap_search_guard(const void *address, bool writes) {
    uintptr_t from = (uintptr_t)address & ~(uintptr_t)7, page = (uintptr_t)getpagesize();
    uintptr_t end = from + LONGEST_GUARD + sizeof(pp_block);
    if (from / page != (end - 1) / page && !is_readable((void *)(end - 1)))
        end = end / page * page;
    const pp_block *block = search_tags(from, end, false);
    /* What is on a stack may be a copy of a tag, but it is not this close to the block. */
    if (block && block->site &&
        (uintptr_t)address - (uintptr_t)(block->start + block->size) < guard_size(block))
        pp_block_report(block, writes ? "was written past its end" : "was read past its end",
                        writes ? "written" : "read");
}

bool pp_block_is_in_place(const pp_block *tag) {
    return tag->start + tag->size <= (const char *)tag && tag_place(tag->start) == tag;
}

void pp_heap_mark_private_blocks(void) {
    marks_private = true;
}

uint64_t pp_heap_private_blocks(void) {
    return private_blocks;
}

/* Such a block has a tag, but no site. */
void *pp_heap_resize_private(void *memory, size_t size) {
    if (!marks_private)
        return realloc(memory, size);
    char *moved = renew(pp_libc_heap()->malloc(size + sizeof(pp_block)), size);
    if (!moved)
        return NULL;
    any_tagged = true;
    private_blocks++;
    *tag_place(moved) = (pp_block){0, moved, size, NULL, NULL, seal(moved, LIVE)};
    if (memory) {
        size_t old_size = malloc_usable_size(memory);
        memcpy(moved, memory, old_size < size ? old_size : size);
        free(memory);
    }
    return moved;
}

static void release_private(char *memory) {
    private_blocks--;
    explicit_bzero(memory, pp_libc_usable_size(memory));
    pp_libc_heap()->free(memory);
}

void *pp_allocation_make(pp_allocation wanted) {
    if (!is_backends(wanted.caller))
        return allocate_plain(&wanted, wanted.size);
    pp_site *site = pp_site_find(PP_RESOURCE_BLOCK, pp_owner_get(), pp_stack_here());
    if (site->exempt)
        return allocate_plain(&wanted, wanted.size);
    if (wanted.size > PTRDIFF_MAX || pp_fault_fires(PP_FAULT_MALLOC, wanted.call)) {
        errno = ENOMEM;
        return NULL;
    }
    char *memory = allocate_plain(&wanted, wanted.size + sizeof(pp_block));
    if (!memory) {
        pp_machine_refused(PP_RESOURCE_BLOCK, wanted.size + sizeof(pp_block));
        return NULL;
    }
    if (!atomic_load_explicit(&any_tagged, memory_order_relaxed))
        any_tagged = true;
    pp_block *block = tag_place(memory);
    *block = (pp_block){0, memory, wanted.size, site, NULL, seal(memory, LIVE)};
    if (!wanted.zeroed)
        memset(memory, PP_HEAP_JUNK & 0xff, wanted.size < JUNK_BYTES ? wanted.size : JUNK_BYTES);
    memset(memory + wanted.size, PP_HEAP_GUARD, guard_size(block));
    pp_site_charge(site, wanted.size);
    return memory;
}

static void (*_Atomic read_freed)(const void *memory, size_t size);

void pp_heap_show_freed_blocks(void (*read)(const void *memory, size_t size)) {
    read_freed = read;
}

static void retire(char *memory, pp_block *block) {
    if (atomic_exchange(&block->seal, seal(memory, FREED)) != seal(memory, LIVE))
        pp_block_report(block, "was freed twice", "freed again");
    if (block->start != memory) {
        /* The damage has reached the tag, so the block's size and maker are lost. */
        pp_finding_begin(PP_FINDING_VIOLATION, NULL, NULL, "a heap block was written past its end");
        pp_finding_note(pp_stack_here(), "found on freeing it at");
        pp_finding_end();
    }
    const unsigned char *guard = (unsigned char *)memory + block->size;
    if (*guard != PP_HEAP_GUARD || memcmp(guard, guard + 1, guard_size(block) - 1) != 0)
        pp_block_report(block, "was written past its end", "found on freeing it");
    block->freed_at = pp_stack_here();
    if (read_freed)
        read_freed(memory, block->size);
    pp_site_refund(block->site, block->size);
    pp_schedule_note_free(memory, block->size, block->freed_at->frames[0] + 1);
    pp_quarantine_admit(block);
}

void free(void *memory) {
    const pp_foreign_heap *foreign = foreign_owner(memory);
    pp_block *block = foreign ? NULL : find_tag(memory);
    if (foreign)
        renew(memory, foreign->usable_size(memory));
    if (block && marks_private && !block->site && block->start == memory)
        release_private(memory);
    else if (block)
        retire(memory, block);
    else if (memory)
        (foreign ? foreign->free : pp_libc_heap()->free)(memory);
}

size_t malloc_usable_size(void *memory) {
    const pp_foreign_heap *foreign = foreign_owner(memory);
    if (foreign)
        return foreign->usable_size(memory);
    const pp_block *block = find_tag(memory);
    return block ? block->size : pp_libc_usable_size(memory);
}

/* A backend's block always moves, so that a pointer kept into the old one shows. */
void *pp_allocation_resize(void *memory, pp_allocation wanted) {
    if (!wanted.alignment && !wanted.zeroed && !foreign_owner(memory) && !find_tag(memory) &&
        !is_backends(wanted.caller))
        return renew(pp_libc_heap()->realloc(memory, wanted.size), wanted.size);
    void *moved = NULL;
    if (wanted.size || !memory) {
        moved = pp_allocation_make(wanted);
        if (!moved || !memory)
            return moved;
        size_t old_size = malloc_usable_size(memory);
        memcpy(moved, memory, old_size < wanted.size ? old_size : wanted.size);
    }
    free(memory);
    return moved;
}

int pp_allocation_store(void **memory, pp_allocation wanted) {
    if (wanted.alignment < sizeof(void *) || (wanted.alignment & (wanted.alignment - 1)))
        return EINVAL;
    void *made = pp_allocation_make(wanted);
    if (!made)
        return ENOMEM;
    *memory = made;
    return 0;
}

void *malloc(size_t size) {
    return pp_allocation_make(PP_ALLOCATION(size));
}

void *calloc(size_t count, size_t size) {
    return pp_allocation_make(PP_ALLOCATION(pp_allocation_product(count, size), .zeroed = true));
}

void *realloc(void *memory, size_t size) {
    return pp_allocation_resize(memory, PP_ALLOCATION(size));
}

void *reallocarray(void *memory, size_t count, size_t size) {
    return pp_allocation_resize(memory, PP_ALLOCATION(pp_allocation_product(count, size)));
}

void *memalign(size_t alignment, size_t size) {
    return pp_allocation_make(PP_ALLOCATION(size, .alignment = alignment));
}

void *aligned_alloc(size_t alignment, size_t size) {
    return pp_allocation_make(PP_ALLOCATION(size, .alignment = alignment));
}

int posix_memalign(void **memory, size_t alignment, size_t size) {
    return pp_allocation_store(memory, PP_ALLOCATION(size, .alignment = alignment));
}

void *valloc(size_t size) {
    return pp_allocation_make(PP_ALLOCATION(size, .alignment = (size_t)getpagesize()));
}

void *pvalloc(size_t size) {
    size_t page = (size_t)getpagesize();
    size_t whole_pages = pp_allocation_product(size / page + (size % page != 0), page);
    return pp_allocation_make(PP_ALLOCATION(whole_pages, .alignment = page));
}

/* What the C library, tcmalloc, mimalloc and oneTBB call the same functions. */
PP_ALIAS(__libc_malloc, malloc);
PP_ALIAS(tc_malloc, malloc);
PP_ALIAS(tc_malloc_skip_new_handler, malloc);
PP_ALIAS(mi_malloc, malloc);
PP_ALIAS(mi_malloc_small, malloc);
PP_ALIAS(scalable_malloc, malloc);
PP_ALIAS(__libc_calloc, calloc);
PP_ALIAS(tc_calloc, calloc);
PP_ALIAS(mi_calloc, calloc);
PP_ALIAS(scalable_calloc, calloc);
PP_ALIAS(__libc_realloc, realloc);
PP_ALIAS(tc_realloc, realloc);
PP_ALIAS(scalable_realloc, realloc);
PP_ALIAS(__libc_memalign, memalign);
PP_ALIAS(tc_memalign, memalign);
PP_ALIAS(mi_memalign, memalign);
PP_ALIAS(mi_aligned_alloc, memalign);
PP_ALIAS(__posix_memalign, posix_memalign);
PP_ALIAS(tc_posix_memalign, posix_memalign);
PP_ALIAS(mi_posix_memalign, posix_memalign);
PP_ALIAS(scalable_posix_memalign, posix_memalign);
PP_ALIAS(__libc_valloc, valloc);
PP_ALIAS(tc_valloc, valloc);
PP_ALIAS(mi_valloc, valloc);
PP_ALIAS(__libc_pvalloc, pvalloc);
PP_ALIAS(tc_pvalloc, pvalloc);
PP_ALIAS(mi_pvalloc, pvalloc);
PP_ALIAS(__libc_free, free);
PP_ALIAS(__libc_cfree, free);
PP_ALIAS(cfree, free);
PP_ALIAS(vfree, free);
PP_ALIAS(tc_free, free);
PP_ALIAS(tc_cfree, free);
PP_ALIAS(scalable_free, free);
PP_ALIAS(scalable_aligned_free, free);
PP_ALIAS(malloc_size, malloc_usable_size);
PP_ALIAS(tc_malloc_size, malloc_usable_size);
PP_ALIAS(scalable_msize, malloc_usable_size);
PP_ALIAS(MallocExtension_GetAllocatedSize, malloc_usable_size);
