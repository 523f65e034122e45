/* Reads lines of `objdump -d -w`, and prints those on which the probe's decoder disagrees: about
 * the length, or about the address of an operand that is given relative to the instruction. */
#include "probe/binary/instruction.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool agrees(uintptr_t place, const uint8_t *code, size_t length, const char *text) {
    pp_instruction found = pp_instruction_decode(code);
    if (found.kind == PP_INSTRUCTION_INVALID || found.length != length)
        return false;
    if (found.kind != PP_INSTRUCTION_PLAIN)
        return (found.kind == PP_INSTRUCTION_PAUSE) == !strncmp(text, "pause", 5);
    if (!found.size)
        return !strstr(text, "(%r") || strstr(text, "lea") || strstr(text, "nop") ||
               strstr(text, "prefetch");
    const char *target = strstr(text, "# ");
    uintptr_t address = pp_instruction_address(&found, &(mcontext_t){0});
    return !target || address - (uintptr_t)code + place == strtoull(target + 2, NULL, 16);
}

int main(void) {
    unsigned long count = 0, wrong = 0;
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        char *bytes = strchr(line, '\t'), *text = bytes ? strchr(bytes + 1, '\t') : NULL;
        if (!text || strstr(text, "(bad)"))
            continue;
        uint8_t code[64] = {0};
        size_t length = 0;
        for (bytes++; bytes < text && *bytes != ' ' && length < sizeof code; bytes += 3)
            code[length++] = (uint8_t)strtoul(bytes, NULL, 16);
        /* objdump shows `wait` as a part of the instruction that follows it. */
        if (code[0] == 0x9b)
            continue;
        count++;
        if (!agrees(strtoull(line, NULL, 16), code, length, text + 1) && wrong++ < 20)
            fputs(line, stdout);
    }
    printf("%lu of %lu are wrong\n", wrong, count);
    return wrong || !count;
}
