#include "trial/fault_token.h"

#include "trial/warmth.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char letters[PP_FAULT_COUNT] = {[PP_FAULT_MALLOC] = 'm',
                                             [PP_FAULT_THREAD_START] = 't',
                                             [PP_FAULT_DRIVER] = 'd',
                                             [PP_FAULT_MMAP] = 'a',
                                             [PP_FAULT_SIGNAL] = 's'};

/* What no longer fits is dropped from the end. */
static void prepend(char *text, size_t size, const char *prefix) {
    size_t shift = strlen(prefix), length = strnlen(text, size - 1 - shift);
    memmove(text + shift, text, length);
    text[shift + length] = '\0';
    for (size_t i = 0; i < shift; i++)
        text[i] = prefix[i];
}

void pp_token_mark_warm(pp_finding *finding) {
    if (!finding->replay[0])
        return;
    prepend(finding->replay, sizeof finding->replay, PP_WARM);
    pp_finding_append(finding, "the trial was warm: its process had run the body once before");
}

void pp_token_stamp(pp_finding *finding, pp_fault_point fault) {
    const char *separator = finding->replay[0] ? "-" : "";
    char prefix[96];
    if (fault.number) {
        snprintf(prefix, sizeof prefix, "at %s point %" PRIu64 " (%s): ", pp_fault_name(fault.kind),
                 fault.number, fault.persistent ? "persistent" : "once");
        prepend(finding->message, sizeof finding->message, prefix);
        snprintf(prefix, sizeof prefix, "%c%" PRIu64 "%c%s", letters[fault.kind], fault.number,
                 fault.persistent ? 'p' : 'o', separator);
    } else {
        snprintf(prefix, sizeof prefix, "%s%s", *separator ? "x" : "", separator);
    }
    prepend(finding->replay, sizeof finding->replay, prefix);
}

/* Returns what follows the point, or null. */
static const char *parse_point(const char *token, pp_fault_point *fault) {
    *fault = (pp_fault_point){0};
    if (*token == 'x')
        return token + 1;
    while (fault->kind < PP_FAULT_COUNT && letters[fault->kind] != *token)
        fault->kind++;
    if (fault->kind == PP_FAULT_COUNT || !isdigit((unsigned char)token[1]))
        return NULL;
    char *end;
    errno = 0;
    fault->number = strtoull(token + 1, &end, 10);
    fault->persistent = *end == 'p';
    return !errno && fault->number && (*end == 'o' || *end == 'p') ? end + 1 : NULL;
}

bool pp_token_parse(const char *token, pp_fault_point *fault, const char **schedule) {
    const char *rest = parse_point(*token ? token : "x", fault);
    *schedule = rest && *rest == '-' ? rest + 1 : NULL;
    return rest && (*schedule || !*rest);
}
