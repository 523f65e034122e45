/* Makes a process cheap to fork again and again. A short trial spends most of its time in page
 * faults and in the unwinder, on the same pages and stacks as the trial before it. */
#ifndef POOLPROOF_PROBE_CHEAP_FORKS_H
#define POOLPROOF_PROBE_CHEAP_FORKS_H

/* Call once, in a process with one thread, before it forks its trials. Nothing that a trial can
 * observe changes, and a step that the kernel refuses only leaves the trials slower. */
void pp_cheap_forks_prepare(void);

#endif
