/* The one way that a unit test's main runs its tests. */
#ifndef RNNC_TESTS_UNIT_SUITE_H
#define RNNC_TESTS_UNIT_SUITE_H

#include "support/arena.h"

#include <check.h>

/* Fresh for each test. */
extern Arena *test_arena;

/* The exit status for a NULL-terminated list of tests. */
int suite_run(const char *name, const TTest *const *tests);

#define SUITE_RUN(name, ...) suite_run(name, (const TTest *const[]){__VA_ARGS__, NULL})

#endif
