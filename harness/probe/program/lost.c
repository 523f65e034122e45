/* A conservative mark phase. Heap blocks are in no table, so they are found by their tags. All
 * other memory is a root, except the probe's own and the threads' stacks. A stack counts only once
 * its thread has proved not to be lost, or a pool's workers would keep their own pool alive. */
#include "probe/program/lost.h"

#include "probe/block.h"
#include "probe/descriptor.h"
#include "probe/heap.h"
#include "probe/interpose/threads.h"
#include "probe/kernel.h"
#include "probe/owner.h"
#include "probe/program/authorship.h"
#include "probe/program/still.h"
#include "probe/program/thread_areas.h"
#include "probe/schedule.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    MOST_NOTED = 6, /* stacks for each resource */
    SPARE_OBJECTS = 65536,
    REFERENCES_FOR_EACH = 8, /* a driver object is also referred to through its children */
};

/* Some pointers carry a tag or a count in their high bits. */
#define ADDRESS_BITS ((UINT64_C(1) << 48) - 1)

typedef struct object {
    pp_range values; /* that refer to it */
    pp_site *site;   /* null for one that is not judged */
    uintptr_t id;
    pp_resource resource;
    bool reached;
    bool needs_block; /* the C library's own records refer to it too, so only a block counts */
} object;

/* Sorted by their values, which are apart or equal. */
typedef struct objects {
    object *items;
    size_t count, room;
    pp_range span;
} objects;

typedef struct thread {
    pp_thread_state state;
    pp_range stack; /* the part in use */
    uintptr_t area; /* where all of it begins; 0 if that is not known */
    bool traced;
} thread;

static struct {
    pp_still still;
    objects blocks, handles; /* handles are of threads and driver objects */
    const object **pending;  /* blocks that are reached and not yet read */
    size_t pending_count;
    pp_range *holes; /* stacks, in order */
    size_t hole_count;
    thread *threads;
    size_t thread_count, thread_room;
    bool descriptors_reached[PP_DESCRIPTOR_NUMBERS];
    bool sees_handles, in_block; /* of the memory that is being read */
} world;

static void (*list_driver_objects)(pp_reference_visitor *visit);
static bool renumbered;
static objects at_exit; /* the driver's, as the destructors began */

void pp_lost_set_driver(void (*list)(pp_reference_visitor *visit)) {
    list_driver_objects = list;
}

void pp_lost_prepare(bool renumbers) {
    pp_thread_areas_keep();
    pp_heap_mark_private_blocks();
    renumbered = renumbers;
    if (renumbers)
        pp_descriptor_renumber();
}

static bool make_room(objects *list, size_t room) {
    *list = (objects){pp_still_allocate(room, sizeof(object)), .room = room};
    return list->items;
}

static void add(objects *list, object item) {
    if (list->count < list->room)
        list->items[list->count] = item;
    list->count++;
}

/* A Shell sort, since qsort may use the heap. Each item begins with the key. */
static void sort(void *items, size_t count, size_t size) {
    char *base = items, held[sizeof(object)];
    size_t gap = 1;
    while (gap < count / 3)
        gap = 3 * gap + 1;
    for (; gap; gap /= 3)
        for (size_t index = gap; index < count; index++) {
            uintptr_t key = *(const uintptr_t *)(base + index * size);
            size_t place = index;
            memcpy(held, base + index * size, size);
            for (; place >= gap && *(const uintptr_t *)(base + (place - gap) * size) > key;
                 place -= gap)
                memcpy(base + place * size, base + (place - gap) * size, size);
            memcpy(base + place * size, held, size);
        }
}

static void close_list(objects *list) {
    for (size_t index = 0; index < list->count; index++)
        list->span.end = MAX(list->span.end, list->items[index].values.end);
    list->span.start = list->count ? list->items[0].values.start : 0;
}

/* The first whose values end after `value`. */
static object *first_past(const objects *list, uintptr_t value) {
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->items[middle].values.end <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return list->items + low;
}

static const pp_block *tag_of(const object *block) {
    return (const pp_block *)block->id;
}

static void reach_block(object *block) {
    if (!block->reached)
        world.pending[world.pending_count++] = block;
    block->reached = true;
}

static void reach(uintptr_t value) {
    value &= ADDRESS_BITS;
    if (pp_range_holds(world.blocks.span, value)) {
        object *block = first_past(&world.blocks, value);
        if (block->values.start <= value)
            reach_block(block);
    }
    if (!world.sees_handles || !pp_range_holds(world.handles.span, value))
        return;
    for (object *each = first_past(&world.handles, value);
         each < world.handles.items + world.handles.count && each->values.start <= value; each++)
        each->reached |= world.in_block || !each->needs_block;
}

static void reach_descriptor(uint32_t value) {
    if (value < PP_DESCRIPTOR_NUMBERS)
        world.descriptors_reached[value] = true;
}

static void read_words(void *unused, const pp_region *region, pp_range part) {
    (void)unused;
    bool holds_descriptors = renumbered && world.sees_handles && !(region && region->of_c_library);
    for (uintptr_t at = roundup(part.start, 8); at + 8 <= part.end; at += 8)
        reach(*(const volatile uintptr_t *)at);
    for (uintptr_t at = roundup(part.start, 4); holds_descriptors && at + 4 <= part.end; at += 4)
        reach_descriptor(*(const volatile uint32_t *)at);
}

static void read_range(pp_range range) {
    if (range.start < range.end)
        pp_still_read(&world.still, range, read_words, NULL);
}

/* The simulator's own records hold every handle. */
static void read_pending(void) {
    while (world.pending_count) {
        const object *block = world.pending[--world.pending_count];
        world.sees_handles = world.in_block = block->site;
        read_range((pp_range){block->values.start, block->values.end - 1});
    }
    world.sees_handles = true;
    world.in_block = false;
}

static void read_outside_holes(pp_still_reader *read) {
    uintptr_t from = 0;
    for (size_t index = 0; index <= world.hole_count; index++) {
        pp_range hole =
            index < world.hole_count ? world.holes[index] : (pp_range){UINTPTR_MAX, UINTPTR_MAX};
        if (from < hole.start)
            pp_still_read(&world.still, (pp_range){from, hole.start}, read, NULL);
        from = MAX(from, hole.end);
    }
}

/* A pointer just past a block's end refers to it too. */
static void find_blocks(void *unused, const pp_region *region, pp_range part) {
    (void)unused;
    (void)region;
    for (const pp_block *tag = (const pp_block *)roundup(part.start, 8);
         (tag = pp_block_find_live(tag, part.end)); tag++) {
        uintptr_t start = (uintptr_t)tag->start;
        if (pp_still_region(&world.still, start) && pp_block_is_in_place(tag))
            add(&world.blocks, (object){{start, start + tag->size + 1},
                                        tag->site,
                                        (uintptr_t)tag,
                                        PP_RESOURCE_BLOCK,
                                        false,
                                        false});
    }
}

static void read_outside_blocks(void *unused, const pp_region *region, pp_range part) {
    for (const object *block = first_past(&world.blocks, part.start);
         block < world.blocks.items + world.blocks.count && block->values.start < part.end;
         block++) {
        if (part.start < block->values.start)
            read_words(unused, region, (pp_range){part.start, block->values.start});
        part.start = (uintptr_t)(tag_of(block) + 1);
    }
    if (part.start < part.end)
        read_words(unused, region, part);
}

static void add_driver_object(pp_resource resource, uintptr_t id, pp_range values) {
    add(&world.handles, (object){values, NULL, id, resource, false, false});
}

static void add_thread(const pp_thread_state *state) {
    if (world.thread_count < world.thread_room)
        world.threads[world.thread_count++].state = *state;
    if (state->joinable && state->handle && !state->ended)
        add(&world.handles, (object){{state->handle, state->handle + 1},
                                     NULL,
                                     state->id,
                                     PP_RESOURCE_THREAD,
                                     false,
                                     false});
}

static const pp_still_thread *find_stopped(long id) {
    for (size_t index = 0; index < world.still.thread_count; index++)
        if (world.still.threads[index].id == id)
            return &world.still.threads[index];
    return NULL;
}

static thread *find_running(pthread_t handle) {
    for (thread *each = world.threads; each < world.threads + world.thread_count; each++)
        if (each->state.handle == handle && !each->state.ended)
            return each;
    return NULL;
}

/* A thread that runs on a stack of its own making may have left anything on this one. */
static uintptr_t floor_of(long id, pp_range stack, uintptr_t own_floor) {
    const pp_still_thread *stopped = find_stopped(id);
    uintptr_t floor = id == pp_kernel_call(SYS_gettid) ? own_floor
                      : stopped && stopped->stopped    ? stopped->stack_pointer
                                                       : 0;
    return pp_range_holds(stack, floor) ? floor : stack.start;
}

/* libgomp keeps no handles, and knows its workers by their thread-local variables. */
static void give_stack(thread *running, pp_range stack, uintptr_t own_floor) {
    running->stack = (pp_range){floor_of(running->state.kernel_id, stack, own_floor), stack.end};
    running->area = stack.start;
    if (running->state.joinable)
        add(&world.handles, (object){{stack.start, running->state.handle},
                                     NULL,
                                     running->state.id,
                                     PP_RESOURCE_THREAD,
                                     false,
                                     true});
}

/* An area that has had another use since its thread ended is left as a root. */
static void find_stacks(uintptr_t own_floor) {
    size_t count;
    const pp_thread_area *areas = pp_thread_areas(&count);
    for (const pp_thread_area *area = areas; area < areas + count; area++) {
        const pp_region *region = pp_still_region(&world.still, (uintptr_t)area->mark);
        if (!region || !pp_thread_area_stands(area))
            continue;
        pp_range stack = {MAX(area->range.start, region->range.start), area->range.end};
        thread *running = find_running(area->handle);
        if (running)
            give_stack(running, stack, own_floor);
        world.holes[world.hole_count++] = stack;
    }
    for (size_t index = 0; index < world.still.region_count; index++) {
        pp_range stack = world.still.regions[index].range;
        if (world.still.regions[index].is_main_stack)
            world.holes[world.hole_count++] =
                (pp_range){stack.start, floor_of(pp_kernel_call(SYS_getpid), stack, own_floor)};
    }
    sort(world.holes, world.hole_count, sizeof *world.holes);
}

static void read_registers(const pp_still_thread *stopped) {
    if (stopped)
        read_words(
            NULL, NULL,
            (pp_range){(uintptr_t)&stopped->registers, (uintptr_t)(&stopped->registers + 1)});
}

static bool is_reached(uintptr_t value) {
    const object *handle = first_past(&world.handles, value);
    return handle < world.handles.items + world.handles.count && handle->reached;
}

static bool is_held(const thread *each) {
    if (!each->state.joinable || !each->state.handle ||
        each->state.kernel_id == pp_kernel_call(SYS_gettid))
        return true;
    return is_reached(each->state.handle) || (each->area && is_reached(each->area));
}

static void trace_thread(thread *each) {
    each->traced = true;
    reach((uintptr_t)each->state.argument);
    read_registers(find_stopped(each->state.kernel_id));
    read_range(each->stack);
    read_pending();
}

static void blame(pp_site *site, size_t bytes) {
    if (site && !site->marked_live)
        site->marked_bytes = 0;
    if (site) {
        site->marked_live++;
        site->marked_bytes += bytes;
    }
}

static void trace_threads(void) {
    thread *end = world.threads + world.thread_count;
    for (bool more = true; more;) {
        more = false;
        for (thread *each = world.threads; each < end; each++)
            if (!each->traced && !each->state.ended && is_held(each)) {
                trace_thread(each);
                more = true;
            }
    }
    for (const thread *each = world.threads; each < end; each++)
        if (!each->traced && each->state.joinable)
            blame(pp_site_holding(PP_RESOURCE_THREAD, each->state.id), 0);
    for (thread *each = world.threads; each < end; each++)
        if (!each->traced && !each->state.ended)
            trace_thread(each);
}

static bool is_started_here(long id) {
    for (size_t index = 0; index < world.thread_count; index++)
        if (world.threads[index].state.kernel_id == id)
            return true;
    return false;
}

static void trace_roots(void) {
    world.sees_handles = true;
    read_outside_holes(read_outside_blocks);
    for (size_t index = 0; index < world.still.thread_count; index++)
        if (!is_started_here(world.still.threads[index].id))
            read_registers(&world.still.threads[index]);
    for (size_t index = 0; index < world.blocks.count; index++)
        if (!world.blocks.items[index].site)
            reach_block(&world.blocks.items[index]);
    read_pending();
}

/* If something from the failed call's own place is alive, an earlier call may have made this too.
 */
static bool is_of_failed_call(const pp_site *site) {
    pp_failed_call failed = pp_fault_first();
    for (const pp_site *other = pp_site_newest(); other; other = other->older)
        if (other->stack == failed.stack && other->live)
            return false;
    return site->stack && failed.stack && pp_authorship_same_entry(site->stack, failed.stack);
}

static bool counts_if_lost(const pp_site *site, bool after_error) {
    return pp_authorship_answers_for(site->resource, site->stack) &&
           (!after_error || is_of_failed_call(site));
}

/* What such a block refers to was lost with it, and by the same hand. */
static void excuse_others_blocks(bool after_error) {
    for (object *block = world.blocks.items; block < world.blocks.items + world.blocks.count;
         block++)
        if (!block->reached && !counts_if_lost(block->site, after_error))
            reach_block(block);
    read_pending();
}

/* The references to one object are brought together by sorting on its id. */
static void blame_driver_objects(void) {
    for (size_t index = 0; index < at_exit.count; index++)
        add(&world.handles, at_exit.items[index]);
    object *first = world.handles.items, *end = first + world.handles.count;
    for (object *each = first; each < end; each++)
        each->values.start = each->id;
    sort(first, world.handles.count, sizeof *first);
    for (const object *each = first, *next; each < end; each = next) {
        bool reached = false;
        for (next = each; next < end && next->id == each->id; next++)
            reached |= next->reached;
        if (!reached && each->resource != PP_RESOURCE_THREAD)
            blame(pp_site_holding(each->resource, each->id), 0);
    }
}

static void blame_the_rest(void) {
    for (const object *block = world.blocks.items; block < world.blocks.items + world.blocks.count;
         block++)
        if (!block->reached)
            blame(block->site, tag_of(block)->size);
    blame_driver_objects();
    for (int number = 0; renumbered && number < PP_DESCRIPTOR_NUMBERS; number++)
        if (!world.descriptors_reached[number] && pp_descriptor_is_renumbered(number))
            blame(pp_site_holding(PP_RESOURCE_DESCRIPTOR, (uintptr_t)number), 0);
}

static pp_site *take_largest(pp_resource resource) {
    pp_site *largest = NULL;
    for (pp_site *site = pp_site_newest(); site; site = site->older)
        if (site->resource == resource && site->marked_live &&
            (!largest || site->marked_live > largest->marked_live ||
             (site->marked_live == largest->marked_live &&
              site->marked_bytes >= largest->marked_bytes)))
            largest = site;
    return largest;
}

static void note_sites(pp_resource resource) {
    size_t count = 0;
    for (pp_site *site; count < MOST_NOTED && (site = take_largest(resource)); count++) {
        pp_site_note(site, site->marked_live, site->marked_bytes);
        site->marked_live = 0;
    }
    if (take_largest(resource))
        pp_finding_note(NULL, "more stacks made the other %ss", pp_ledger_name(resource));
}

static void report(bool after_error, bool spares_threads) {
    uint64_t counts[PP_RESOURCE_COUNT] = {0}, total = 0;
    for (pp_site *site = pp_site_newest(); site; site = site->older) {
        if (site->marked_live && !counts_if_lost(site, after_error))
            site->marked_live = 0;
        counts[site->resource] += site->marked_live;
        total += site->marked_live;
    }
    if (total == (spares_threads ? counts[PP_RESOURCE_THREAD] : 0))
        return;
    char text[512] = "";
    size_t length = 0;
    for (size_t index = 0; index < PP_RESOURCE_COUNT; index++) {
        pp_resource resource = pp_ledger_blame_order[index];
        if (counts[resource])
            length += (size_t)snprintf(
                text + length, sizeof text - length, "%s%" PRIu64 " %s%s%s", length ? ", " : "",
                counts[resource], pp_ledger_name(resource), counts[resource] == 1 ? "" : "s",
                resource == PP_RESOURCE_THREAD ? " never joined" : " that nothing refers to");
    }
    pp_finding_begin(PP_FINDING_LEAK, NULL, NULL, "leaked by the time it exited: %s", text);
    for (size_t index = 0; index < PP_RESOURCE_COUNT; index++)
        note_sites(pp_ledger_blame_order[index]);
    pp_finding_end();
}

/* Returns how many things could be reported, if they were lost. */
static uint64_t count_suspects(pp_news *news) {
    uint64_t count = 0;
    for (pp_site *site = pp_site_newest(); site; site = site->older) {
        site->marked_live = 0;
        if (!site->live || site->resource == PP_RESOURCE_MAPPING ||
            site->resource == PP_RESOURCE_THREAD_KEY)
            continue;
        bool unnumbered = site->resource == PP_RESOURCE_DESCRIPTOR && !renumbered;
        if ((count && !unnumbered) || !pp_authorship_answers_for(site->resource, site->stack))
            continue;
        news->descriptors |= unnumbered;
        count += unnumbered ? 0 : site->live;
    }
    return count;
}

static size_t count_driver_references(void) {
    size_t count = 0;
    for (pp_resource resource = PP_RESOURCE_CONTEXT; resource < PP_RESOURCE_COUNT; resource++)
        count += REFERENCES_FOR_EACH * pp_ledger_read(resource).live;
    return count;
}

static void add_at_exit(pp_resource resource, uintptr_t id, pp_range values) {
    add(&at_exit, (object){values, NULL, id, resource, false, false});
}

static void read_freed_block(const void *memory, size_t size) {
    const uintptr_t *words = memory;
    for (size_t index = 0; index < size / sizeof *words; index++) {
        uintptr_t value = words[index] & ADDRESS_BITS;
        if (!pp_range_holds(at_exit.span, value))
            continue;
        for (object *each = first_past(&at_exit, value);
             each < at_exit.items + at_exit.count && each->values.start <= value; each++)
            each->reached = true;
    }
}

void pp_lost_note_exit(void) {
    size_t references = count_driver_references();
    if (!references || !list_driver_objects || at_exit.items)
        return;
    pp_owner caller = pp_owner_swap(PP_OWNER_HARNESS);
    if (make_room(&at_exit, references + SPARE_OBJECTS)) {
        list_driver_objects(add_at_exit);
        at_exit.count = MIN(at_exit.count, at_exit.room);
        sort(at_exit.items, at_exit.count, sizeof(object));
        close_list(&at_exit);
        pp_heap_show_freed_blocks(read_freed_block);
    }
    pp_owner_swap(caller);
}

static bool allocate_lists(void) {
    size_t handles = SPARE_OBJECTS + count_driver_references() + at_exit.count, areas;
    size_t blocks =
        pp_ledger_read(PP_RESOURCE_BLOCK).live + pp_heap_private_blocks() + SPARE_OBJECTS;
    pp_thread_areas(&areas);
    world.thread_room = pp_ledger_read(PP_RESOURCE_THREAD).live + SPARE_OBJECTS;
    world.threads = pp_still_allocate(world.thread_room, sizeof *world.threads);
    world.holes = pp_still_allocate(areas + SPARE_OBJECTS, sizeof *world.holes);
    world.pending = pp_still_allocate(blocks, sizeof(object *));
    return world.threads && world.holes && world.pending && make_room(&world.blocks, blocks) &&
           make_room(&world.handles, handles);
}

static bool survey(uintptr_t floor) {
    if (!allocate_lists())
        return false;
    if (list_driver_objects)
        list_driver_objects(add_driver_object);
    if (!pp_still_take(&world.still))
        return false;
    pp_threads_each(add_thread);
    find_stacks(floor);
    read_outside_holes(find_blocks);
    if (world.blocks.count > world.blocks.room ||
        world.handles.count + at_exit.count > world.handles.room)
        return false;
    sort(world.handles.items, world.handles.count, sizeof(object));
    close_list(&world.blocks);
    close_list(&world.handles);
    return true;
}

bool pp_lost_seek(pp_link *link, uintptr_t floor, bool after_error) {
    pp_news *news = &link->news;
    if ((after_error && !pp_authorship_has_owner()) || !count_suspects(news))
        return false;
    /* One that has been told to end, and then not joined, should be seen to have ended. */
    if (pp_ledger_read(PP_RESOURCE_THREAD).live && !pp_schedule_active())
        pp_kernel_sleep(5 * PP_MILLISECOND);
    fcloseall();
    if (survey(floor ? floor : (uintptr_t)__builtin_frame_address(0))) {
        trace_roots();
        trace_threads();
        excuse_others_blocks(after_error);
        blame_the_rest();
        /* Only the C library calls exit unseen, as the last thread ends: none was left to join it.
         */
        report(after_error, link->errand.spares_threads || !floor);
    } else {
        news->unsearched = true;
    }
    return world.still.thread_count;
}
