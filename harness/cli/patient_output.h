/* Some CI agents hand out a non-blocking pipe, and stdio drops whatever does not fit in one. The
 * flag is shared with the agent, so it is not ours to clear. */
#ifndef POOLPROOF_CLI_PATIENT_OUTPUT_H
#define POOLPROOF_CLI_PATIENT_OUTPUT_H

/* Replaces stdout and stderr by streams that wait for room. */
void pp_output_make_patient(void);

#endif
