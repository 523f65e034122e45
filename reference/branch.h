/* Tells the compiler which way to lay out the few paths whose time is counted in nanoseconds. */
#ifndef POOLPROOF_BRANCH_H
#define POOLPROOF_BRANCH_H

#define PP_USUALLY(condition) __builtin_expect(!!(condition), 1)
#define PP_RARELY(condition) __builtin_expect(!!(condition), 0)

#endif
