/* The standard input of a checked program, which every trial must read alike. A file is read
 * again. A pipe is copied, but only once a trial has asked for it: it may be meant for somebody
 * else, or never end. Anything else, such as a terminal, is empty. */
#ifndef POOLPROOF_CHECK_INPUT_H
#define POOLPROOF_CHECK_INPUT_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct pp_input {
    int file; /* for the program's descriptor 0; negative if it could not be opened */
    off_t start;
    bool uncopied; /* it stands in for a pipe, and is still empty */
} pp_input;

pp_input pp_input_open(void);

/* Also after the last trial: a file's position is shared with the caller, which may be a loop that
 * reads the same file. */
void pp_input_rewind(const pp_input *input);

/* Whether a trial has read the empty stand-in. If so, copy the pipe and run that trial again. */
bool pp_input_was_missed(const pp_input *input);

/* Reads the pipe to its end, unless `*stop` comes true. Returns null, or why it could not. */
const char *pp_input_copy(pp_input *input, const _Atomic bool *stop);

#endif
