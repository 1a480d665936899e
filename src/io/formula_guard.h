/*
 * An apostrophe keeps a spreadsheet from running text as a formula. A cell may start at the text's
 * start, and after any separator in it: one that splits the file at semicolons ignores our quotes.
 */
#ifndef IO_FORMULA_GUARD_H
#define IO_FORMULA_GUARD_H

#include <stdbool.h>

#define FORMULA_STARTS "=+-@\t\r"
#define CELL_SEPARATORS ";|\t\r\n"

/* Whether a guard goes before `at`, which points into `text`. */
bool formula_needs_guard(const char *text, const char *at);

/* Whether `at` is such a guard, in text that has them. Without those it is the text as it was. */
bool formula_is_guard(const char *text, const char *at);

#endif
