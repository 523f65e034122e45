#include "probe/memory/shadow.h"

#include "probe/arena.h"

#include <sys/param.h>

enum {
    MOST_STORES = 8,
    /* When this many lines have been made, for 32 MB of the program's memory, all accesses are
     * forgotten. That bounds the shadow at about 250 MB. */
    MOST_LINES = 1 << 19,
};

pp_page *pp_shadow_pages[PP_PAGE_BUCKETS];
pp_spares pp_spare_records;

static size_t line_count, lasting_lines;
static pp_spares spare_lines, spare_objects, spare_stores;

pp_store *pp_store_new(pp_shared_object *atomic) {
    pp_store *store;
    if (atomic->store_count < MOST_STORES) {
        store = pp_spares_take(&spare_stores, sizeof *store);
        atomic->store_count++;
    } else {
        pp_store **link = &atomic->newest;
        while ((*link)->older)
            link = &(*link)->older;
        store = *link;
        *link = NULL;
        *store = (pp_store){.released = store->released, .seen = store->seen};
        pp_vector_clear(&store->released);
        pp_vector_clear(&store->seen);
    }
    store->older = atomic->newest;
    return atomic->newest = store;
}

static void remove_object(pp_shared_object **link) {
    pp_shared_object *object = *link;
    for (pp_store *store = object->newest, *older; store; store = older) {
        older = store->older;
        pp_vector_free(&store->released);
        pp_vector_free(&store->seen);
        pp_spares_give(&spare_stores, store);
    }
    pp_vector_free(&object->released);
    *link = object->next;
    pp_spares_give(&spare_objects, object);
}

static bool remove_objects(pp_line *line, uintptr_t start, uintptr_t end, uint32_t least_size) {
    bool any = false;
    for (pp_shared_object **link = &line->objects; *link;) {
        const pp_shared_object *object = *link;
        bool goes = object->size >= least_size && object->address < end &&
                    object->address + MAX(object->size, 1) > start;
        if (goes)
            remove_object(link);
        else
            link = &(*link)->next;
        any |= goes;
    }
    return any;
}

bool pp_shadow_forget_atomics(pp_line *line, uintptr_t start, uintptr_t end) {
    return remove_objects(line, start, end, 1);
}

static void forget_accesses(pp_line *line, uintptr_t start, uintptr_t end) {
    for (; start < end; start = pp_next_cell(start)) {
        pp_cell *cell = pp_line_cell(line, start);
        cell->covered = 0;
        for (pp_access_record **link = &cell->records; *link;)
            link = pp_record_trim(link, pp_cell_bytes(start, end));
    }
}

static void forget_all_accesses(void) {
    for (size_t bucket = 0; bucket < PP_PAGE_BUCKETS; bucket++)
        for (pp_page *page = pp_shadow_pages[bucket]; page; page = page->next)
            for (pp_line **line = page->lines; line < page->lines + PP_PAGE_LINES; line++) {
                if (!*line)
                    continue;
                forget_accesses(*line, 0, PP_LINE_BYTES);
                if ((*line)->objects || (*line)->benign)
                    continue;
                pp_spares_give(&spare_lines, *line);
                *line = NULL;
                line_count--;
            }
    lasting_lines = line_count;
}

static pp_page *find_page(uintptr_t number, bool makes) {
    pp_page **bucket = &pp_shadow_pages[number % PP_PAGE_BUCKETS], **link = bucket;
    while (*link && (*link)->number != number)
        link = &(*link)->next;
    pp_page *page = *link;
    if (page ? link == bucket : !makes)
        return page;
    if (page) {
        *link = page->next;
    } else {
        page = pp_arena_take(sizeof *page);
        page->number = number;
    }
    page->next = *bucket;
    return *bucket = page;
}

pp_line *pp_shadow_search(uintptr_t address, bool makes) {
    pp_page *page = find_page(address / PP_PAGE_BYTES, makes);
    if (!page)
        return NULL;
    pp_line **line = &page->lines[address / PP_LINE_BYTES % PP_PAGE_LINES];
    if (!*line && makes) {
        if (line_count - lasting_lines == MOST_LINES)
            forget_all_accesses();
        line_count++;
        *line = pp_spares_take(&spare_lines, sizeof **line);
    }
    return *line;
}

pp_shared_object *pp_shadow_object(uintptr_t address, uint32_t size, bool makes) {
    pp_line *line = pp_shadow_line(address, makes);
    pp_shared_object *object = line ? line->objects : NULL;
    while (object && (object->address != address || object->size != size))
        object = object->next;
    if (object || !makes || !line)
        return object;
    object = pp_spares_take(&spare_objects, sizeof *object);
    *object = (pp_shared_object){line->objects, address, .size = size};
    return line->objects = object;
}

static void visit_page(const pp_page *page, uintptr_t start, uintptr_t end, pp_line_visitor *visit,
                       void *context) {
    end = MIN(end, (page->number + 1) * PP_PAGE_BYTES);
    for (uintptr_t from = MAX(start, page->number * PP_PAGE_BYTES), next; from < end; from = next) {
        pp_line *line = page->lines[from / PP_LINE_BYTES % PP_PAGE_LINES];
        next = MIN((from | (PP_LINE_BYTES - 1)) + 1, end);
        if (line)
            visit(line, from, next, context);
    }
}

/* A range of more pages than there are buckets looks in each bucket only once. */
void pp_shadow_visit(uintptr_t start, uintptr_t end, pp_line_visitor *visit, void *context) {
    uintptr_t first = start / PP_PAGE_BYTES, count = howmany(end, PP_PAGE_BYTES) - first;
    for (uintptr_t index = 0; index < MIN(count, PP_PAGE_BUCKETS); index++)
        for (const pp_page *page = pp_shadow_pages[(first + index) % PP_PAGE_BUCKETS]; page;
             page = page->next)
            if (page->number - first < count)
                visit_page(page, start, end, visit, context);
}

static void forget_line(pp_line *line, uintptr_t start, uintptr_t end, void *unused) {
    (void)unused;
    forget_accesses(line, start, end);
    remove_objects(line, start, end, 0);
    for (uintptr_t byte = start; line->benign && byte < end; byte++)
        line->benign &= ~(UINT64_C(1) << byte % PP_LINE_BYTES);
}

void pp_shadow_forget(uintptr_t start, uintptr_t end) {
    pp_shadow_visit(start, end, forget_line, NULL);
}
