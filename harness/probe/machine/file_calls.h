/* Opens the files of a made-up machine, for the interposers of the calls that open any file. Each
 * returns false if the path is no such file, and otherwise gives that call's result and errno. */
#ifndef POOLPROOF_PROBE_MACHINE_FILE_CALLS_H
#define POOLPROOF_PROBE_MACHINE_FILE_CALLS_H

#include <dirent.h>
#include <stdbool.h>
#include <stdio.h>

bool pp_machine_open(int folder, const char *path, int flags, int *descriptor);
bool pp_machine_open_stream(const char *path, const char *mode, FILE **stream);
bool pp_machine_open_folder(const char *path, DIR **stream);

/* Any descriptor is about to be closed. */
void pp_machine_closing(int descriptor);

#endif
