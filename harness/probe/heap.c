/* The allocator's interposers. C++'s operators and the C library's own functions arrive here too.
 */
#include "probe/heap.h"
#include "probe/block.h"
#include "probe/exemptions.h"
#include "probe/fault.h"
#include "probe/finding.h"
#include "probe/schedule.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

#define CALLER ((uintptr_t)__builtin_return_address(0))
#define LIVE UINT64_C(0x6c69766520626c6b)
#define FREED UINT64_C(0x667265656420626c)
#define GUARD UINT64_C(0xabababababababab)

/* A new block's beginning is filled, so that code which counts on zeros fails, and always alike. */
enum {
    JUNK_BYTES = 4 << 10
};

typedef struct request {
    const char *call;
    uintptr_t caller;
    size_t size;
    size_t alignment; /* 0 for the usual */
    bool zeroed;
} request;

static size_t (*usable_size)(void *memory);
static _Atomic bool any_tagged;

static void *find_usable_size(void) {
    /* Not RTLD_NEXT: that may find another allocator, which an explored program brings along. */
    void *library = dlopen(LIBC_SO, RTLD_NOW | RTLD_NOLOAD);
    return library ? dlsym(library, "malloc_usable_size") : NULL;
}

__attribute__((constructor(102))) static void prepare(void) {
    usable_size = find_usable_size();
}

static bool is_backends(uintptr_t caller) {
    return pp_owner_get() != PP_OWNER_HARNESS && usable_size && !pp_stack_capturing() &&
           !pp_exempt_caller(caller);
}

static pp_block *tag_place(void *memory) {
    size_t size = usable_size(memory);
    return size < sizeof(pp_block) ? NULL : (pp_block *)((char *)memory + size) - 1;
}

static uint64_t seal(const void *memory, uint64_t state) {
    return (uintptr_t)memory ^ state;
}

/* Null unless the block is the backend's. */
static pp_block *find_tag(void *memory) {
    if (!memory || !atomic_load_explicit(&any_tagged, memory_order_relaxed))
        return NULL;
    pp_block *block = tag_place(memory);
    if (!block)
        return NULL;
    uint64_t found = atomic_load_explicit(&block->seal, memory_order_relaxed);
    return found == seal(memory, LIVE) || found == seal(memory, FREED) ? block : NULL;
}

static void *allocate_plain(const request *wanted, size_t size) {
    if (wanted->alignment)
        return __libc_memalign(wanted->alignment, size);
    return wanted->zeroed ? __libc_calloc(1, size) : __libc_malloc(size);
}

static void *allocate(request wanted) {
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
    if (!memory)
        return NULL;
    if (!atomic_load_explicit(&any_tagged, memory_order_relaxed))
        any_tagged = true;
    *tag_place(memory) = (pp_block){0, memory, wanted.size, site, NULL, seal(memory, LIVE)};
    if (!wanted.zeroed)
        memset(memory, PP_HEAP_JUNK & 0xff, wanted.size < JUNK_BYTES ? wanted.size : JUNK_BYTES);
    memcpy(memory + wanted.size, &(uint64_t){GUARD}, sizeof(uint64_t));
    pp_site_charge(site, wanted.size);
    return memory;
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
    if (memcmp(memory + block->size, &(uint64_t){GUARD}, sizeof(uint64_t)) != 0)
        pp_block_report(block, "was written past its end", "found on freeing it");
    block->freed_at = pp_stack_here();
    pp_site_refund(block->site, block->size);
    pp_schedule_note_free(memory, block->size);
    pp_quarantine_admit(block);
}

void free(void *memory) {
    pp_block *block = find_tag(memory);
    if (block)
        retire(memory, block);
    else
        __libc_free(memory);
}

size_t malloc_usable_size(void *memory) {
    if (!usable_size)
        usable_size = find_usable_size();
    const pp_block *block = find_tag(memory);
    return block ? block->size : usable_size(memory);
}

/* A backend's block always moves, so that a pointer kept into the old one shows. */
static void *resize(void *memory, request wanted) {
    if (!find_tag(memory) && !is_backends(wanted.caller))
        return __libc_realloc(memory, wanted.size);
    void *moved = NULL;
    if (wanted.size || !memory) {
        moved = allocate(wanted);
        if (!moved || !memory)
            return moved;
        size_t old_size = malloc_usable_size(memory);
        memcpy(moved, memory, old_size < wanted.size ? old_size : wanted.size);
    }
    free(memory);
    return moved;
}

/* SIZE_MAX, which no allocator grants, if the product overflows. */
static size_t product(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

void *malloc(size_t size) {
    return allocate((request){"malloc", CALLER, size, 0, false});
}

void *calloc(size_t count, size_t size) {
    return allocate((request){"calloc", CALLER, product(count, size), 0, true});
}

void *realloc(void *memory, size_t size) {
    return resize(memory, (request){"realloc", CALLER, size, 0, false});
}

void *reallocarray(void *memory, size_t count, size_t size) {
    return resize(memory, (request){"reallocarray", CALLER, product(count, size), 0, false});
}

void *memalign(size_t alignment, size_t size) {
    return allocate((request){"memalign", CALLER, size, alignment, false});
}

void *aligned_alloc(size_t alignment, size_t size) {
    return allocate((request){"aligned_alloc", CALLER, size, alignment, false});
}

int posix_memalign(void **memory, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    void *made = allocate((request){"posix_memalign", CALLER, size, alignment, false});
    if (!made)
        return ENOMEM;
    *memory = made;
    return 0;
}

void *valloc(size_t size) {
    return allocate((request){"valloc", CALLER, size, (size_t)getpagesize(), false});
}

void *pvalloc(size_t size) {
    size_t page = (size_t)getpagesize();
    size_t whole_pages = product(size / page + (size % page != 0), page);
    return allocate((request){"pvalloc", CALLER, whole_pages, page, false});
}
