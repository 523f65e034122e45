/* What the memory model remembers by address: a cell for every eight bytes that instrumented code
 * has touched, and the locks and atomics. It is made on demand, so a short run touches few pages.
 */
#ifndef POOLPROOF_PROBE_MEMORY_SHADOW_H
#define POOLPROOF_PROBE_MEMORY_SHADOW_H

#include "probe/memory/call_path.h"
#include "probe/memory/spares.h"
#include "probe/memory/vector_clock.h"

enum {
    PP_CELL_BYTES = 8,
    PP_LINE_CELLS = 8,
    PP_LINE_BYTES = PP_CELL_BYTES * PP_LINE_CELLS,
    PP_PAGE_LINES = 64,
    PP_PAGE_BYTES = PP_LINE_BYTES * PP_PAGE_LINES,
    PP_PAGE_BUCKETS = 512,
    /* A cell's `covered` is a view's stamp, shifted by this, and two masks of bytes. */
    PP_STAMP_SHIFT = 16,
    PP_WRITTEN_SHIFT = 8,
};

/* An access that a later one might race with. */
typedef struct pp_access_record {
    struct pp_access_record *next;
    uintptr_t place;      /* in the code */
    const pp_path *calls; /* that led there */
    uint32_t tick;
    uint8_t slot;
    uint8_t bytes; /* a bit for each in the cell */
    bool writes, atomic;
} pp_access_record;

_Static_assert(PP_SLOTS <= UINT8_MAX + 1, "a record holds a slot in one byte");

typedef struct pp_cell {
    /* The latest thread to come here, and the bytes that it has used, and written, in its present
     * tick. To do so again would change nothing. */
    uint64_t covered;
    pp_access_record *records;
} pp_cell;

typedef unsigned __int128 pp_value;

typedef struct pp_store {
    struct pp_store *older;
    const pp_path *path; /* null if it was not seen being made */
    uint64_t value[2];
    uint64_t overwritten; /* when, in virtual time */
    uint32_t thread;
    uint32_t heads; /* a bit for each slot, modulo 32, whose release sequence it is part of */
    pp_vector_clock released; /* what a load of it acquires */
    pp_vector_clock seen; /* `visible` is the tick in which each slot first stored or loaded it */
} pp_store;

/* An atomic; or, with no size, a lock or anything else that is released and acquired. */
typedef struct pp_shared_object {
    struct pp_shared_object *next;
    uintptr_t address;
    uint32_t size, store_count;
    pp_store *newest;
    pp_vector_clock released;
} pp_shared_object;

typedef struct pp_line {
    pp_shared_object *objects;
    uint64_t benign; /* a bit for each byte whose races an annotation excuses */
    pp_cell cells[PP_LINE_CELLS];
} pp_line;

typedef struct pp_page {
    uintptr_t number;
    struct pp_page *next;
    pp_line *lines[PP_PAGE_LINES];
} pp_page;

/* Each chain starts with its most recently used page. */
extern pp_page *pp_shadow_pages[PP_PAGE_BUCKETS] __attribute__((visibility("hidden")));

static inline pp_cell *pp_line_cell(pp_line *line, uintptr_t address) {
    return &line->cells[address / PP_CELL_BYTES % PP_LINE_CELLS];
}

/* Null unless it can be had at once. It changes nothing, so it needs no turn. */
static inline pp_line *pp_shadow_glance(uintptr_t address) {
    const pp_page *page = pp_shadow_pages[address / PP_PAGE_BYTES % PP_PAGE_BUCKETS];
    if (!page || page->number != address / PP_PAGE_BYTES)
        return NULL;
    return page->lines[address / PP_LINE_BYTES % PP_PAGE_LINES];
}

/* Each gives null if there is none and `makes` is false. */
pp_line *pp_shadow_search(uintptr_t address, bool makes);

static inline pp_line *pp_shadow_line(uintptr_t address, bool makes) {
    pp_line *line = pp_shadow_glance(address);
    return line ? line : pp_shadow_search(address, makes);
}

pp_shared_object *pp_shadow_object(uintptr_t address, uint32_t size, bool makes);

/* Calls `visit` for each line that there is from `start` to `end`, with the part that is in it. */
typedef void pp_line_visitor(pp_line *line, uintptr_t start, uintptr_t end, void *context);
void pp_shadow_visit(uintptr_t start, uintptr_t end, pp_line_visitor *visit, void *context);

/* The memory is to be used for something else. */
void pp_shadow_forget(uintptr_t start, uintptr_t end);

/* Forgets the line's atomics that overlap the range. Returns whether there were any. */
bool pp_shadow_forget_atomics(pp_line *line, uintptr_t start, uintptr_t end);

/* A bit for each byte of the cell at `start` that lies before `end`. */
static inline uint8_t pp_cell_bytes(uintptr_t start, uintptr_t end) {
    uintptr_t count = end - start < PP_CELL_BYTES ? end - start : PP_CELL_BYTES;
    return (uint8_t)(((1U << count) - 1) << start % PP_CELL_BYTES);
}

static inline uintptr_t pp_next_cell(uintptr_t address) {
    return (address | (PP_CELL_BYTES - 1)) + 1;
}

extern pp_spares pp_spare_records __attribute__((visibility("hidden")));

/* Takes `bytes` from the record that `link` points to, and removes it if it has no others. Returns
 * the link to the next. */
static inline pp_access_record **pp_record_trim(pp_access_record **link, uint8_t bytes) {
    pp_access_record *record = *link;
    record->bytes &= ~bytes;
    if (record->bytes)
        return &record->next;
    *link = record->next;
    pp_spares_give(&pp_spare_records, record);
    return link;
}

/* Makes the atomic a newest store, with empty clocks, and forgets an oldest if it has many. */
pp_store *pp_store_new(pp_shared_object *atomic);

#endif
