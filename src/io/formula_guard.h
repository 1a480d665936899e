/*
 * An apostrophe, the guard, stops a spreadsheet from running text as a formula. It may be needed at
 * the start of the text and after any separator in it, because a spreadsheet that splits the file
 * at semicolons ignores our quotes.
 */
#ifndef IO_FORMULA_GUARD_H
#define IO_FORMULA_GUARD_H

#include <stdbool.h>

#define FORMULA_STARTS "=+-@\t\r"
#define CELL_SEPARATORS ";|\t\r\n"

/* Whether a guard goes before `at`, which points into `text`. */
bool formula_needs_guard(const char *text, const char *at);

/* Whether `at` is a guard that we added. Removing those restores the original text. */
bool formula_is_guard(const char *text, const char *at);

#endif
