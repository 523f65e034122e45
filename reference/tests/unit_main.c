/* Runs a program's PP_TEST functions: all of them, or the one that its argument names. */
#include "unit.h"

#include <CUnit/Basic.h>
#include <stdio.h>
#include <stdlib.h>

static CU_pSuite suite;

void pp_unit_register(const char *name, void (*test)(void)) {
    if (!suite && CU_initialize_registry() == CUE_SUCCESS)
        suite = CU_add_suite("unit", NULL, NULL);
    if (!suite || !CU_add_test(suite, name, test)) {
        fprintf(stderr, "cannot register %s: %s\n", name, CU_get_error_msg());
        exit(2);
    }
}

int main(int argc, char **argv) {
    CU_basic_set_mode(CU_BRM_VERBOSE);
    if (argc > 1)
        CU_basic_run_test(suite, CU_get_test(suite, argv[1]));
    else
        CU_basic_run_tests();
    int passed = CU_get_number_of_asserts() > 0 && CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    return passed ? 0 : 1;
}
