/* Makes a finding of any sanitizer's report. Only in sanitizer builds. */
#ifndef POOLPROOF_TRIAL_SANITIZER_H
#define POOLPROOF_TRIAL_SANITIZER_H

/* ThreadSanitizer starts a thread of its own along with the process's first. This has that happen
 * now, so that it is not taken for the backend's. */
void pp_sanitizer_prepare(void);

/* Runs LeakSanitizer, if the build has it: a trial ends without the exit handler that would.
 * Returns only if nothing leaked. */
void pp_sanitizer_check_leaks(void);

#endif
