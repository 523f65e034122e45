/* Puts the probe ahead of the libraries that LD_PRELOAD and /etc/ld.so.preload name. Otherwise an
 * allocator among them would get the backend's calls, and the probe would see none. */
#ifndef POOLPROOF_WORKER_PRECEDENCE_H
#define POOLPROOF_WORKER_PRECEDENCE_H

/* Call first in main. May start the program again. On return the environment is as it was given. */
void pp_precedence_secure(char **argv);

#endif
