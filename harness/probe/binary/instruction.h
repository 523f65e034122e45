/* As much of an x86-64 instruction as says how long it is, and which memory it names. */
#ifndef POOLPROOF_PROBE_BINARY_INSTRUCTION_H
#define POOLPROOF_PROBE_BINARY_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* Opcodes that 64-bit code never has. Each stands in for an instruction's first byte, to trap it.
 */
enum {
    PP_TRAPPED_PAUSE = 0x06,
    PP_TRAPPED_TIME_STAMP = 0x07,
    PP_PAUSE_PREFIX = 0xf3,
    PP_SKIPPED_PAUSE = 0x66, /* makes it a plain no-op, which is many times quicker */
    PP_ESCAPE = 0x0f,
};

typedef enum pp_instruction_kind {
    PP_INSTRUCTION_INVALID,
    PP_INSTRUCTION_PLAIN,  /* depends on nothing but registers, its operand and the stack's top */
    PP_INSTRUCTION_OPAQUE, /* may depend on more */
    PP_INSTRUCTION_PAUSE,
    PP_INSTRUCTION_TIME_STAMP,
} pp_instruction_kind;

typedef struct pp_instruction {
    pp_instruction_kind kind;
    uint8_t length;
    uint8_t size; /* of its operand in memory, or more; 0 if it has none */
    uint8_t rex;
    bool thread_local;
    const uint8_t *start, *operand;
} pp_instruction;

pp_instruction pp_instruction_decode(const uint8_t *code);

/* Of a plain instruction's operand, if it is run with these registers. */
uintptr_t pp_instruction_address(const pp_instruction *instruction, const mcontext_t *machine);

#endif
