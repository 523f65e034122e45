#include "probe/binary/instruction.h"

#include <string.h>

enum {
    LONGEST = 15,
    REX_B = 1,
    REX_X = 2,
    REX_W = 8,
    VECTOR = 16, /* bytes */
};

/* What follows each opcode:
 *
 *   .  nothing          m  an operand               s  nothing, and it is opaque
 *   b  a byte           B  an operand and a byte    k  a byte, and it is opaque
 *   z  2 or 4 bytes     Z  an operand and those     o  an address, and it is opaque
 *   w  2 bytes          g  an operand, and for      p  it is a prefix
 *   e  3 bytes             `test` a constant        x  it is invalid
 *   r  4 bytes          v  2, 4 or 8 bytes */
static const char one_byte[] = "mmmmbzxxmmmmbzxx"
                               "mmmmbzxxmmmmbzxx"
                               "mmmmbzpxmmmmbzpx"
                               "mmmmbzpxmmmmbzpx"
                               "xxxxxxxxxxxxxxxx"
                               "................"
                               "xxxmppppzZbBssss"
                               "bbbbbbbbbbbbbbbb"
                               "BZxBmmmmmmmmmmmm"
                               "..........x.ss.."
                               "oooossssbzssssss"
                               "bbbbbbbbvvvvvvvv"
                               "BBw.xxBZe.w.skxs"
                               "mmmmxxxsmmmmmmmm"
                               "bbbbkkkkrrxbssss"
                               "pspps.gg..ss..mm";
static const char two_bytes[] = "mmmmxsssssxsxm.x"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmxxxxmmmmmmmm"
                                "ssssssxsxxxxxxxx"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmmmmmmmmmmmmm"
                                "BBBBmmm.mmxxmmmm"
                                "rrrrrrrrrrrrrrrr"
                                "mmmmmmmmmmmmmmmm"
                                "..smBmxx..smBmmm"
                                "mmmmmmmmmmBmmmmm"
                                "mmBmBBBm........"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmmmmmmmmmmmmm"
                                "mmmmmmmmmmmmmmmm";

typedef struct reader {
    const uint8_t *next;
    pp_instruction found;
    unsigned map; /* 0 for one byte; then 0F, 0F 38 and 0F 3A */
    uint8_t opcode;
    bool narrow, short_address, vector, opaque;
} reader;

static void read_prefixes(reader *state) {
    for (; one_byte[*state->next] == 'p' && state->next - state->found.start < LONGEST;
         state->next++) {
        state->narrow |= *state->next == 0x66;
        state->short_address |= *state->next == 0x67;
        state->found.thread_local |= *state->next == 0x64;
        state->opaque |= *state->next == 0x65 || *state->next == 0x67;
    }
    if (*state->next >> 4 == 4)
        state->found.rex = *state->next++;
}

/* The upper halves of vector registers are not followed. */
static void read_vector_prefix(reader *state) {
    const uint8_t *prefix = state->next;
    bool brief = prefix[0] == 0xc5, extended = prefix[0] == 0x62;
    state->next += brief ? 2 : extended ? 4 : 3;
    state->vector = true;
    state->map = brief ? 1 : prefix[1] & (extended ? 7 : 31);
    state->found.rex = brief ? 0 : (uint8_t)~prefix[1] >> 5;
    state->opaque |= extended || state->next[-1] & 4;
}

static char read_opcode(reader *state) {
    if (*state->next == 0xc4 || *state->next == 0xc5 || *state->next == 0x62) {
        read_vector_prefix(state);
    } else if (*state->next == PP_ESCAPE) {
        state->next++;
        state->map = *state->next == 0x38 ? 2 : *state->next == 0x3a ? 3 : 1;
        state->next += state->map > 1;
    }
    state->opcode = *state->next++;
    switch (state->map) {
    case 0:
        return (char)(state->vector ? 'x' : one_byte[state->opcode]);
    case 1:
        if (state->vector && (state->opcode == 0x7a || state->opcode == 0x7b))
            return 'm';
        return two_bytes[state->opcode];
    case 3:
        return 'B';
    default:
        return state->map < 7 ? 'm' : 'x';
    }
}

static bool is_listed(const char *opcodes, uint8_t opcode) {
    return opcode && strchr(opcodes, opcode);
}

static uint8_t size_of_operand(const reader *state) {
    uint8_t opcode = state->opcode, usual = state->found.rex & REX_W ? 8 : state->narrow ? 2 : 4;
    if (state->map == 0) {
        if (opcode == 0x8d) /* lea */
            return 0;
        if (opcode >> 3 == 0xd8 >> 3) /* x87 */
            return VECTOR;
        if (opcode == 0x8f || (opcode == 0xff && *state->found.operand & 0x30))
            return 8; /* push, pop, call and jump */
        return opcode & 1 ? usual : 1;
    }
    if (state->map > 1 || state->vector)
        return VECTOR;
    if (opcode == 0x0d || opcode >> 3 == 0x18 >> 3) /* prefetches and no-ops */
        return 0;
    if (opcode >> 4 == 9 || is_listed("\xb0\xb6\xbe\xc0", opcode))
        return 1;
    if (is_listed("\xb7\xbf", opcode))
        return 2;
    return opcode >> 4 == 4 || (opcode >= 0xa0 && opcode <= 0xc1) ? usual : VECTOR;
}

static bool has_hidden_inputs(const reader *state, bool in_memory) {
    uint8_t opcode = state->opcode;
    if (state->map == 0) /* a transaction */
        return opcode == 0xc7 && *state->found.operand == 0xf8;
    if (state->map == 2) /* masked moves and gathers */
        return state->vector && is_listed("\x2c\x2d\x2e\x2f\x8c\x8e\x90\x91\x92\x93", opcode);
    /* System state; saved state and bit strings; random numbers. */
    return state->map == 1 &&
           (opcode < 4 || is_listed(in_memory ? "\xae\xa3\xab\xb3\xbb" : "\xc7", opcode));
}

static unsigned displacement_length(const uint8_t *operand) {
    unsigned mode = operand[0] >> 6, base = operand[(operand[0] & 7) == 4] & 7;
    return mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
}

static void read_operand(reader *state) {
    const uint8_t *operand = state->found.operand = state->next++;
    bool in_memory = *operand >> 6 != 3;
    state->opaque |= has_hidden_inputs(state, in_memory);
    if (!in_memory)
        return;
    state->next += ((*operand & 7) == 4) + displacement_length(operand);
    state->found.size = size_of_operand(state);
}

static unsigned constant_length(const reader *state, char form) {
    unsigned usual = state->narrow && !(state->found.rex & REX_W) ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
    case 'k':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'r':
        return 4;
    case 'z':
    case 'Z':
        return usual;
    case 'v':
        return state->found.rex & REX_W ? 8 : usual;
    case 'o':
        return state->short_address ? 4 : 8;
    case 'g':
        return *state->found.operand & 0x30 ? 0 : state->opcode & 1 ? usual : 1;
    default:
        return 0;
    }
}

pp_instruction pp_instruction_decode(const uint8_t *code) {
    if ((code[0] == PP_PAUSE_PREFIX || code[0] == PP_TRAPPED_PAUSE) && code[1] == 0x90)
        return (pp_instruction){.kind = PP_INSTRUCTION_PAUSE, .length = 2};
    if ((code[0] == PP_ESCAPE || code[0] == PP_TRAPPED_TIME_STAMP) &&
        (code[1] == 0x31 || (code[1] == 0x01 && code[2] == 0xf9)))
        return (pp_instruction){.kind = PP_INSTRUCTION_TIME_STAMP,
                                .length = code[1] == 0x31 ? 2 : 3};
    reader state = {.next = code, .found.start = code};
    read_prefixes(&state);
    char form = read_opcode(&state);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 'g')
        read_operand(&state);
    long length = state.next + constant_length(&state, form) - code;
    if (form == 'x' || form == 'p' || length > LONGEST)
        return (pp_instruction){.kind = PP_INSTRUCTION_INVALID};
    bool opaque = state.opaque || form == 's' || form == 'k' || form == 'o';
    state.found.kind = opaque ? PP_INSTRUCTION_OPAQUE : PP_INSTRUCTION_PLAIN;
    state.found.length = (uint8_t)length;
    return state.found;
}

static uintptr_t register_value(const mcontext_t *machine, unsigned number) {
    static const uint8_t places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                     REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15};
    return (uintptr_t)machine->gregs[places[number]];
}

uintptr_t pp_instruction_address(const pp_instruction *instruction, const mcontext_t *machine) {
    const uint8_t *operand = instruction->operand;
    bool indexed = (operand[0] & 7) == 4;
    unsigned length = displacement_length(operand), base = operand[indexed] & 7;
    int32_t displacement = length == 1 ? (int8_t)operand[1 + indexed] : 0;
    if (length == 4)
        memcpy(&displacement, operand + 1 + indexed, sizeof displacement);
    uintptr_t address = (uintptr_t)(intptr_t)displacement;
    if (operand[0] >> 6 || base != 5)
        address += register_value(machine, base | (instruction->rex & REX_B ? 8 : 0));
    else if (!indexed)
        address += (uintptr_t)instruction->start + instruction->length;
    unsigned index = indexed ? (operand[1] >> 3 & 7) | (instruction->rex & REX_X ? 8 : 0) : 4;
    if (index != 4)
        address += register_value(machine, index) << (operand[1] >> 6);
    return address + (instruction->thread_local ? (uintptr_t)__builtin_thread_pointer() : 0);
}
