/* Declares CUnit tests where they are written: PP_TEST(name) { ... }. */
#ifndef POOLPROOF_UNIT_H
#define POOLPROOF_UNIT_H

#include <CUnit/CUnit.h>

void pp_unit_register(const char *name, void (*test)(void));

#define PP_TEST(name)                                                                              \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void) {                               \
        pp_unit_register(#name, name);                                                             \
    }                                                                                              \
    static void name(void)

#endif
