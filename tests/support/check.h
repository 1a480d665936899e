/* cmocka, with the headers that it needs and the assertions that it lacks. */
#ifndef SUPPORT_CHECK_H
#define SUPPORT_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { EXIT_SKIPPED = 77 };

/*
 * Automake sees only a program's exit status, where cmocka counts a skipped test as passed. These
 * wrappers make a program that skipped a test, and failed none, show as skipped.
 */
static __attribute__((unused)) bool has_skipped_a_test;

static inline void skip_and_remember(void)
{
    has_skipped_a_test = true;
    skip();
}

static inline int exit_status_of_tests(int failures)
{
    if (failures != 0)
        return EXIT_FAILURE;
    return has_skipped_a_test ? EXIT_SKIPPED : EXIT_SUCCESS;
}

#undef skip
#define skip() skip_and_remember()
#undef cmocka_run_group_tests
#define cmocka_run_group_tests(tests, setup, teardown)                                             \
    exit_status_of_tests(cmocka_run_group_tests_name(#tests, tests, setup, teardown))

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Its job is to end a hang, so it is far longer than a busy machine needs under a sanitizer. */
enum { PATIENCE_MS = 300000 };

/* Like assert_true, but the analyser knows that the test does not go on. */
#define require(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg("%s", #condition);                                                            \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        const double actual_ = (double)(actual), expected_ = (double)(expected);                   \
        if (!(fabs(actual_ - expected_) <= (tolerance)))                                           \
            fail_msg("%s is %.12g, not %.12g", #actual, actual_, expected_);                       \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *const text_ = (text), *const part_ = (part);                                   \
        if (!strstr(text_, part_))                                                                 \
            fail_msg("\"%s\" is missing from:\n%s", part_, text_);                                 \
    } while (0)

#endif
