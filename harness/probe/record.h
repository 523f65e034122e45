/* Writes into a finding's fields. Takes no lock and allocates nothing, so a signal handler may call
 * it; the caller sees to it that a finding has one writer at a time. */
#ifndef POOLPROOF_PROBE_RECORD_H
#define POOLPROOF_PROBE_RECORD_H

#include "probe/finding.h"

#include <stdarg.h>

/* Starts `finding` afresh, but for its `replay`. `clause` and `location` may be null. */
void pp_record_head(pp_finding *finding, pp_finding_kind kind, const char *clause,
                    const char *location, const char *format, va_list arguments)
    __attribute__((format(printf, 5, 0)));

/* Adds a note, unless that would leave fewer than `reserve` free. `stack` may be null. */
void pp_record_note(pp_finding *finding, unsigned reserve, int lane, const pp_stack *stack,
                    const char *format, va_list arguments) __attribute__((format(printf, 5, 0)));

#endif
