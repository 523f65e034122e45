/* Keeps contenders to a number of physical cores, so that a figure means the same on any machine.
 */
#ifndef POOLPROOF_BENCH_DRIVER_CORES_H
#define POOLPROOF_BENCH_DRIVER_CORES_H

/* Returns the number of cores that the process was allowed at its start. */
unsigned pp_cores_count(void);

/* Binds the process, and so its later children, to one processor in each of up to `count` cores. */
void pp_cores_use(unsigned count);

#endif
