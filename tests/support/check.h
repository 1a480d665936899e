/* cmocka, with the headers that it needs and the assertions that it lacks. */
#ifndef SUPPORT_CHECK_H
#define SUPPORT_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* It is there to end a hang, so it is far more than a busy machine needs under a sanitizer. */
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
