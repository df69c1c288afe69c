/* Runs every test that TEST declared. */
#include "tests/unit/suite.h"

#include <CUnit/Basic.h>
#include <stdlib.h>

void suite_add(const char *file, const char *name, CU_TestFunc test) {
    if (!CU_registry_initialized() && CU_initialize_registry() != CUE_SUCCESS)
        abort();
    CU_pSuite suite = CU_get_suite(file);
    if (!CU_add_test(suite ? suite : CU_add_suite(file, NULL, NULL), name, test))
        abort();
}

int main(void) {
    CU_basic_run_tests();
    unsigned failures = CU_get_number_of_failure_records();
    CU_cleanup_registry();
    return failures > 0;
}
