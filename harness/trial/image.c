/* The C library's own variables are overwritten here, so nothing below may keep state in it: there
 * is no allocation, and system calls go straight to the kernel. */
#include "trial/image.h"

#include "probe/crash.h"
#include "probe/kernel.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#endif

/* Bits of a page's entry in /proc/self/pagemap. */
#define PRESENT (UINT64_C(1) << 63)
#define SWAPPED (UINT64_C(1) << 62)
#define EXCLUSIVE (UINT64_C(1) << 56)

enum {
    MOST_MAPPINGS = 2048,
    MOST_PAGES = 32768,       /* that can be written; looking through more costs more than a fork */
    FEW_PAGES = 4,            /* are compared sooner than the kernel is asked about them */
    MOST_BYTES = 32 << 20,    /* of their contents */
    ROOM_FOR_STACK = 64 << 20 /* nothing is mapped this close below the stack, which may grow */
};

typedef struct span {
    uintptr_t start, end;
} span;

typedef struct region {
    span span;
    bool from_file;
    size_t first_page;
} region;

struct pp_image {
    long pagemap;
    uintptr_t page_size, heap_end;
    span kernels_own;
    size_t gap_count, region_count, page_count, bytes_used;
    span gaps[MOST_MAPPINGS];
    region regions[MOST_MAPPINGS];
    const char *copies[MOST_PAGES]; /* null for a page that held only zeros */
    uint64_t entries[MOST_PAGES];
    char text[MOST_MAPPINGS * 256];
    _Alignas(64) char bytes[MOST_BYTES];
};

static size_t pages_of(const pp_image *image, const region *place) {
    return (place->span.end - place->span.start) / image->page_size;
}

static bool read_entries(pp_image *image, const region *place) {
    long size = (long)(pages_of(image, place) * sizeof image->entries[0]);
    uintptr_t offset = place->span.start / image->page_size * sizeof image->entries[0];
    return pp_kernel_call(SYS_pread64, image->pagemap, image->entries, size, offset) == size;
}

/* Old kernels lack the bit, and a sandbox may give only zeros. This stack has just been written. */
static bool shows_writes(pp_image *image) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    region page = {.span = {here, here + image->page_size}};
    return read_entries(image, &page) && image->entries[0] & EXCLUSIVE;
}

static bool read_maps(pp_image *image) {
    long file = pp_kernel_call(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    long length = 0, room = sizeof image->text - 1, got;
    while ((got = pp_kernel_call(SYS_read, file, image->text + length, room - length)) > 0)
        length += got;
    pp_kernel_call(SYS_close, file);
    return got == 0 && length < room;
}

static bool add_region(pp_image *image, span mapped, bool from_file) {
    if (image->region_count == MOST_MAPPINGS)
        return false;
    region *place = &image->regions[image->region_count++];
    *place = (region){mapped, from_file, image->page_count};
    image->page_count += pages_of(image, place);
    return image->page_count <= MOST_PAGES;
}

/* The signal stacks are most of a small process's pages, and need not go back. */
static bool add_mapping(pp_image *image, span mapped, bool from_file) {
    pp_range stacks = pp_crash_stacks();
    span left_out = {roundup(stacks.start, image->page_size),
                     stacks.end / image->page_size * image->page_size};
    if (left_out.start < mapped.start || left_out.end > mapped.end)
        return add_region(image, mapped, from_file);
    return add_region(image, (span){mapped.start, left_out.start}, from_file) &&
           add_region(image, (span){left_out.end, mapped.end}, from_file);
}

/* A line reads "START-END rw-p OFFSET MAJOR:MINOR INODE PATH". */
static bool list_mappings(pp_image *image) {
    uintptr_t previous_end = 0, stack = (uintptr_t)__builtin_frame_address(0);
    for (char *line = image->text; *line; line = strchrnul(line, '\n') + 1) {
        span mapped;
        mapped.start = strtoull(line, &line, 16);
        mapped.end = strtoull(line + 1, &line, 16);
        bool is_private = line[2] == 'w' && line[4] == 'p';
        bool from_file = strtoull(strchr(strchr(line, ':'), ' '), NULL, 10) != 0;
        bool is_stack = mapped.start <= stack && stack < mapped.end;
        uintptr_t gap_end = is_stack ? mapped.start - ROOM_FOR_STACK : mapped.start;
        if (image->gap_count == MOST_MAPPINGS)
            return false;
        if (previous_end < gap_end)
            image->gaps[image->gap_count++] = (span){previous_end, gap_end};
        if (is_stack)
            return true;
        if (is_private && !add_mapping(image, mapped, from_file))
            return false;
        previous_end = mapped.end;
    }
    return false;
}

static bool save_region(pp_image *image, const region *place) {
    if (!read_entries(image, place))
        return false;
    for (size_t page = 0; page < pages_of(image, place); page++) {
        if (!place->from_file && !(image->entries[page] & (PRESENT | SWAPPED)))
            continue;
        if (image->bytes_used + image->page_size > MOST_BYTES)
            return false;
        const char *contents = (const char *)place->span.start + page * image->page_size;
        image->copies[place->first_page + page] =
            memcpy(image->bytes + image->bytes_used, contents, image->page_size);
        image->bytes_used += image->page_size;
    }
    return true;
}

/* The kernel keeps the number of the thread's processor here, and writes it only on a change. */
static span find_kernels_own(void) {
#if __has_include(<sys/rseq.h>)
    uintptr_t start = (uintptr_t)__builtin_thread_pointer() + (uintptr_t)__rseq_offset;
    return (span){start, start + sizeof(struct rseq)};
#else
    return (span){0};
#endif
}

pp_image *pp_image_take(void) {
    /* Shared, so that it is no part of what it describes. */
    pp_image *image = mmap(NULL, sizeof *image, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (image == MAP_FAILED)
        return NULL;
    image->page_size = (uintptr_t)getpagesize();
    image->heap_end = (uintptr_t)pp_kernel_call(SYS_brk, 0);
    image->kernels_own = find_kernels_own();
    image->pagemap =
        pp_kernel_call(SYS_openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    bool whole = shows_writes(image) && read_maps(image) && list_mappings(image);
    for (size_t index = 0; whole && index < image->region_count; index++)
        whole = save_region(image, &image->regions[index]);
    if (whole)
        return image;
    pp_kernel_call(SYS_close, image->pagemap);
    munmap(image, sizeof *image);
    return NULL;
}

static void restore_page(const pp_image *image, uintptr_t start, const char *copy) {
    uintptr_t end = start + image->page_size;
    if (!copy) {
        memset((void *)start, 0, image->page_size);
        return;
    }
    uintptr_t before = MAX(start, MIN(image->kernels_own.start, end));
    uintptr_t after = MAX(start, MIN(image->kernels_own.end, end));
    memcpy((void *)start, copy, before - start);
    memcpy((void *)after, copy + (after - start), end - after);
}

/* A page that is still shared, with the parent or as the kernel's page of zeros, has not been
 * written. One that is gone has lost its contents. */
static bool may_differ(uint64_t entry, bool had_contents) {
    return entry & PRESENT ? entry & EXCLUSIVE : entry & SWAPPED || had_contents;
}

static bool restore_region(pp_image *image, const region *place) {
    const char *const *copies = &image->copies[place->first_page];
    size_t count = pages_of(image, place);
    bool compares = place->from_file && count <= FEW_PAGES;
    if (!compares && !read_entries(image, place))
        return false;
    for (size_t page = 0; page < count; page++) {
        uintptr_t start = place->span.start + page * image->page_size;
        if (compares ? memcmp((void *)start, copies[page], image->page_size) != 0
                     : may_differ(image->entries[page], copies[page]))
            restore_page(image, start, copies[page]);
    }
    return true;
}

bool pp_image_restore(pp_image *image) {
    if ((uintptr_t)pp_kernel_call(SYS_brk, image->heap_end) != image->heap_end)
        return false;
    for (const span *gap = image->gaps; gap < image->gaps + image->gap_count; gap++)
        if (pp_kernel_call(SYS_munmap, gap->start, gap->end - gap->start) != 0)
            return false;
    for (size_t index = 0; index < image->region_count; index++)
        if (!restore_region(image, &image->regions[index]))
            return false;
    return true;
}
