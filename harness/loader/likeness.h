/* Judges from circumstance whether two libraries are builds of the same code, one of them
 * instrumented. They are taken to be if they were written at about the same time and call the same
 * functions and, as far as they have debug information, no source was edited between the two builds
 * and both have code on the same lines. It is evidence and no proof: a macro that was given another
 * value within minutes goes unseen. */
#ifndef POOLPROOF_LOADER_LIKENESS_H
#define POOLPROOF_LOADER_LIKENESS_H

/* Returns null if they are alike, or a phrase about the twin that says why not. */
const char *pp_likeness_doubt(const char *plugin, const char *twin);

#endif
