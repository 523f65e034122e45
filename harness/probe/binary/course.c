#include "probe/binary/course.h"

#include "probe/binary/instruction.h"
#include "probe/binary/patches.h"
#include "probe/mix.h"
#include "probe/module.h"

#include <stddef.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>

enum {
    PAGE = 4096,
    RESULT_FLAGS = 0xcd5,
    FRAME = 128,            /* bytes on either side of the stack pointer */
    CALLEES_FRAMES = 65536, /* and below it */
};

static struct {
    uint32_t length, period;
    uintptr_t stack;
    bool leaves_frame;
    pp_cell operand; /* of the instruction that is being run */
    uint64_t memory; /* the cells' digests together */
    uint32_t cell_count;
    struct use {
        pp_cell cell;
        uint32_t first, last;
        bool changed;
    } uses[PP_MOST_CELLS];
    uint16_t repeats[PP_LONGEST_PERIOD + 1]; /* for how long each period has held */
} course;
static uintptr_t places[PP_LONGEST_COURSE];
static uint64_t states[PP_LONGEST_COURSE];

void pp_course_begin(void) {
    memset(&course, 0, sizeof course);
}

/* It is read after its instruction, which has shown it to be mapped. */
static bool note_operand(pp_cell cell) {
    struct use *use = course.uses, *end = course.uses + course.cell_count;
    while (use < end && (use->cell.address != cell.address || use->cell.size != cell.size))
        use++;
    if (use == course.uses + PP_MOST_CELLS)
        return false;
    cell.digest = pp_cell_digest(&cell);
    course.memory ^= use->cell.digest ^ cell.digest;
    course.cell_count += use == end;
    use->first = use == end ? course.length : use->first;
    use->changed |= use != end && use->cell.digest != cell.digest;
    use->last = course.length;
    use->cell = cell;
    course.leaves_frame |= cell.address - (course.stack - FRAME) >= 2 * (uintptr_t)FRAME;
    return true;
}

static uint64_t state_of(const mcontext_t *machine) {
    uint64_t state = pp_mix(course.memory, (uint64_t)machine->gregs[REG_EFL] & RESULT_FLAGS);
    for (int index = 0; index <= REG_RIP; index++)
        state = pp_mix(state, (uint64_t)machine->gregs[index]);
    uint64_t words[(sizeof machine->fpregs->_st + sizeof machine->fpregs->_xmm) / sizeof state];
    memcpy(words, (const char *)machine->fpregs + offsetof(struct _libc_fpstate, _st),
           sizeof words);
    for (size_t index = 0; index < sizeof words / sizeof *words; index++)
        state = pp_mix(state, words[index]);
    return state;
}

static void note_state(uint64_t state) {
    states[course.length] = state;
    course.period = 0;
    for (uint32_t period = MIN(course.length, PP_LONGEST_PERIOD); period; period--) {
        uint16_t *repeats = &course.repeats[period];
        *repeats = states[course.length - period] == state ? *repeats + 1 : 0;
        course.period = *repeats > period ? period : course.period;
    }
}

/* The kernel's own library reads a clock that moves by itself. */
static bool can_be_followed(uintptr_t place) {
    pp_module module;
    return !pp_module_is_probe(place) && !(pp_module_find(place, &module) && module.bias &&
                                           module.bias == getauxval(AT_SYSINFO_EHDR));
}

bool pp_course_extend(const mcontext_t *machine) {
    uintptr_t place = (uintptr_t)machine->gregs[REG_RIP];
    if (course.length == PP_LONGEST_COURSE || !can_be_followed(place) ||
        (course.operand.size && !note_operand(course.operand)))
        return false;
    note_state(state_of(machine));
    places[course.length++] = place;
    course.stack = (uintptr_t)machine->gregs[REG_RSP];
    pp_instruction instruction = pp_instruction_decode((const uint8_t *)place);
    course.operand = (pp_cell){0};
    if (instruction.kind == PP_INSTRUCTION_PLAIN && instruction.size) {
        uintptr_t address = pp_instruction_address(&instruction, machine);
        /* A size may be too large, and the next page unmapped. */
        course.operand = (pp_cell){address, 0, MIN(instruction.size, PAGE - address % PAGE)};
    }
    return instruction.kind == PP_INSTRUCTION_PLAIN || instruction.kind == PP_INSTRUCTION_PAUSE;
}

uint32_t pp_course_length(void) {
    return course.length;
}

uint32_t pp_course_period(void) {
    return course.period;
}

static bool is_in_window(uint32_t moment, uint32_t window) {
    return moment + window >= course.length;
}

bool pp_course_polls(uint32_t window) {
    bool polls = false;
    for (const struct use *use = course.uses; use < course.uses + course.cell_count; use++) {
        if (is_in_window(use->first, window))
            return false;
        polls |= !use->changed && is_in_window(use->last, window);
    }
    return polls;
}

bool pp_course_leaves_frame(void) {
    return course.leaves_frame;
}

void pp_course_footprint(uint32_t window, pp_footprint *footprint) {
    footprint->count = 0;
    for (const struct use *use = course.uses; use < course.uses + course.cell_count; use++)
        if (is_in_window(use->last, window) &&
            course.stack - 1 - use->cell.address >= CALLEES_FRAMES)
            footprint->cells[footprint->count++] = use->cell;
}

uint64_t pp_course_shape(uint32_t window) {
    uint64_t seen[PAGE / 64] = {0}, shape = 0;
    for (uint32_t index = course.length - window; index < course.length; index++)
        seen[places[index] % PAGE / 64] |= UINT64_C(1) << places[index] % 64;
    for (size_t index = 0; index < sizeof seen / sizeof *seen; index++)
        shape = pp_mix(shape, seen[index]);
    return shape;
}

uintptr_t pp_course_pick(uint32_t window, uint64_t seed) {
    uintptr_t best = 0;
    for (uint32_t index = course.length - window; index < course.length; index++)
        if ((!best || pp_mix(seed, places[index] % PAGE) < pp_mix(seed, best % PAGE)) &&
            !pp_is_system_code(places[index]))
            best = places[index];
    return best;
}
