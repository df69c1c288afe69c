/* TEST(name) { ... } declares a CUnit test, in a suite named after its file. */
#ifndef GPUBENCH_TESTS_SUITE_H
#define GPUBENCH_TESTS_SUITE_H

#include <CUnit/CUnit.h>

void suite_add(const char *file, const char *name, CU_TestFunc test);

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        suite_add(__FILE__, #name, name);                                                          \
    }                                                                                              \
    static void name(void)

#endif
