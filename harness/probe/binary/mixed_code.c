#include "probe/binary/mixed_code.h"

#include "probe/binary/instruction.h"
#include "probe/kernel.h"

#include <string.h>
#include <sys/mman.h>

enum {
    CALL = 0xe8,
    JUMP = 0xe9,
    RETURN = 0xc3,
    LOCK = 0xf0,
    PAGE = 4096,
    ISLAND_BYTES = 64 << 10,
    MOST_BRANCHES = 4, /* that are followed from inline assembly, in search of the next calls */
};

/* A call reaches only 2 GB, so it goes to one of these, near its file. */
typedef struct __attribute__((packed)) springboard {
    uint8_t jump[6];
    uintptr_t stub;
    uint16_t padding;
} springboard;

typedef struct rewriter {
    const pp_mixed_file *file;
    springboard *island;
    bool failed;
} rewriter;

static uintptr_t end_of(const pp_instruction *instruction) {
    return (uintptr_t)instruction->start + instruction->length;
}

static uintptr_t relative_to_end(const pp_instruction *instruction) {
    int32_t offset;
    memcpy(&offset, instruction->start + instruction->length - sizeof offset, sizeof offset);
    return end_of(instruction) + (uintptr_t)(intptr_t)offset;
}

/* Where a direct call, jump or branch goes; 0 for any other instruction. */
static uintptr_t target_of(const pp_instruction *instruction) {
    const uint8_t *code = instruction->start;
    if (code[0] == CALL || code[0] == JUMP || (code[0] == PP_ESCAPE && code[1] >> 4 == 8))
        return relative_to_end(instruction);
    bool near = code[0] == 0xeb || code[0] >> 4 == 7;
    return near ? end_of(instruction) + (uintptr_t)(intptr_t)(int8_t)code[1] : 0;
}

/* The entry of the linkage table that an indirect call or jump goes through, or 0. */
static uintptr_t slot_of(const pp_instruction *instruction) {
    const uint8_t *operand = instruction->operand;
    bool goes = operand && operand[-1] == 0xff && (*operand == 0x15 || *operand == 0x25);
    return goes ? relative_to_end(instruction) : 0;
}

static uintptr_t slot_behind(uintptr_t code) {
    static const uint8_t landing_mark[] = {0xf3, 0x0f, 0x1e, 0xfa};
    code += memcmp((const void *)code, landing_mark, sizeof landing_mark) ? 0 : sizeof landing_mark;
    pp_instruction first = pp_instruction_decode((const uint8_t *)code);
    return slot_of(&first);
}

/* Moves on to the next instruction, from one whose `start` is null at first. */
static bool read_next(pp_instruction *instruction, pp_range function) {
    uintptr_t next = instruction->start ? end_of(instruction) : function.start;
    if (!next || next >= function.end)
        return false;
    *instruction = pp_instruction_decode((const uint8_t *)next);
    instruction->start = (const uint8_t *)next;
    return instruction->kind != PP_INSTRUCTION_INVALID;
}

static bool is_instrumented(const pp_mixed_file *file, pp_range function) {
    for (pp_instruction each = {0}; read_next(&each, function);) {
        bool calls = *each.start == CALL && pp_range_holds(file->range, target_of(&each));
        if ((calls ? slot_behind(target_of(&each)) : slot_of(&each)) == file->entry_hook)
            return true;
    }
    return false;
}

/* `has_table` is set once the function has taken the address of constants, as for a `switch`. */
static bool names_shared_memory(const pp_mixed_file *file, const pp_instruction *instruction,
                                bool *has_table) {
    const uint8_t *operand = instruction->operand;
    if (!operand || *operand >> 6 == 3 || instruction->thread_local)
        return false;
    bool has_second_byte = (*operand & 7) == 4;
    unsigned base = operand[has_second_byte] & 7;
    if (base == 5 && *operand >> 6 == 0) {
        uintptr_t address = pp_instruction_address(instruction, &(mcontext_t){0});
        *has_table |= !instruction->size;
        return pp_range_holds(file->writable, address);
    }
    bool on_stack = !(instruction->rex & 1) && (base == 4 || base == 5);
    return instruction->size && !on_stack && !(has_second_byte && *has_table);
}

/* The compiler leaves a function without hooks too if it uses only its stack and constants. */
static bool may_synchronise(const pp_mixed_file *file, uintptr_t address) {
    pp_range function = pp_function_at(file->functions, address);
    if (function.start != address || is_instrumented(file, function))
        return false;
    bool has_table = false;
    for (pp_instruction each = {0}; read_next(&each, function);)
        if (names_shared_memory(file, &each, &has_table) ||
            (target_of(&each) && !pp_range_holds(function, target_of(&each))))
            return true;
    return false;
}

/* The compiler makes none of these in instrumented code, where atomics are calls. */
static bool is_barrier(const pp_instruction *instruction) {
    const uint8_t *code = instruction->start, *operand = instruction->operand;
    bool two_bytes = operand && operand - code > 1 && operand[-2] == PP_ESCAPE;
    return code[code[0] == 0x66] == LOCK ||
           (two_bytes ? operand[-1] == 0xae && *operand >= 0xe8
                      : operand && instruction->size && *code != 0xc4 && *code != 0xc5 &&
                            *code != 0x62 && operand[-1] >> 1 == 0x86 >> 1);
}

static springboard *map_island(pp_range near) {
    const uintptr_t stride = 16 * (uintptr_t)ISLAND_BYTES, reach = 1 << 30;
    for (uintptr_t distance = stride; distance < reach && distance < near.start;
         distance += stride) {
        uintptr_t place = (near.start - distance) / PAGE * PAGE;
        if ((uintptr_t)pp_kernel_call(
                SYS_mmap, place, ISLAND_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1) == place)
            return (springboard *)place;
    }
    return NULL;
}

static const springboard *springboard_to(rewriter *state, uintptr_t stub) {
    state->island = state->island ? state->island : map_island(state->file->range);
    for (size_t index = 0; stub && state->island && index < ISLAND_BYTES / sizeof(springboard);
         index++)
        if (!state->island[index].stub || state->island[index].stub == stub) {
            state->island[index] = (springboard){.jump = {0xff, 0x25}, .stub = stub};
            return &state->island[index];
        }
    return NULL;
}

static bool protect(uintptr_t start, uintptr_t end, int rights) {
    start = start / PAGE * PAGE;
    return pp_kernel_call(SYS_mprotect, start, end - start, PROT_READ | PROT_EXEC | rights) == 0;
}

static void redirect_to(rewriter *state, const pp_instruction *call, uintptr_t stub) {
    const springboard *board = springboard_to(state, stub);
    int32_t offset = (int32_t)((uintptr_t)board - end_of(call));
    uintptr_t place = end_of(call) - sizeof offset;
    if (!board || !protect(place, end_of(call), PROT_WRITE)) {
        state->failed = true;
        return;
    }
    memcpy((void *)place, &offset, sizeof offset);
    protect(place, end_of(call), 0);
}

/* A call that goes out of the file has been redirected already. */
static void redirect(rewriter *state, const pp_instruction *call) {
    if (pp_range_holds(state->file->range, target_of(call)))
        redirect_to(state, call, state->file->stub_for(target_of(call)));
}

static void examine_call(rewriter *state, const pp_instruction *call) {
    const pp_mixed_file *file = state->file;
    if (!pp_range_holds(file->range, target_of(call)))
        return;
    uintptr_t slot = slot_behind(target_of(call));
    uintptr_t stand_in = slot ? file->stand_in_at(file->context, slot) : 0;
    if (stand_in)
        redirect_to(state, call, stand_in);
    else if (!slot && may_synchronise(file, target_of(call)))
        redirect(state, call);
}

static bool leaves(const pp_instruction *instruction, pp_range function) {
    return *instruction->start == CALL ||
           (*instruction->start == JUMP && !pp_range_holds(function, target_of(instruction)));
}

/* No step comes between assembly and the next call, so that call can stand for it. */
static void redirect_next_calls(rewriter *state, pp_range function, uintptr_t from, int branches) {
    for (pp_instruction each = {0}; read_next(&each, (pp_range){from, function.end});) {
        if (leaves(&each, function)) {
            redirect(state, &each);
            return;
        }
        if (branches > 0 && pp_range_holds(function, target_of(&each)))
            redirect_next_calls(state, function, target_of(&each), branches - 1);
        if (*each.start == RETURN || *each.start == JUMP || *each.start == 0xeb)
            return;
    }
}

bool pp_mixed_code_redirect(const pp_mixed_file *file) {
    rewriter state = {.file = file};
    const pp_function_table *table = file->functions;
    for (uint32_t index = 0; pp_function_table_is_usable(table) && index < table->count; index++) {
        pp_range function =
            pp_function_at(table, (uintptr_t)((const char *)table + table->entries[index].start));
        if (!is_instrumented(file, function))
            continue;
        for (pp_instruction each = {0}; read_next(&each, function);)
            if (is_barrier(&each))
                redirect_next_calls(&state, function, end_of(&each), MOST_BRANCHES);
            else if (leaves(&each, function))
                examine_call(&state, &each);
    }
    return !state.failed;
}
