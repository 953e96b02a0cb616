#include "tests/unit/suite.h"

/* Only there to end a hang, on however slow a machine. */
enum { TIMEOUT_SECONDS = 600 };

Arena *test_arena;

static void set_up(void) {
    test_arena = arena_create();
}

static void tear_down(void) {
    arena_destroy(test_arena);
}

int suite_run(const char *name, const TTest *const *tests) {
    TCase *group = tcase_create(name);
    tcase_set_timeout(group, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(group, set_up, tear_down);
    for (; *tests; tests++)
        tcase_add_test(group, *tests);
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, group);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
