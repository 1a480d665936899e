#include "io/formula_guard.h"

#include <string.h>

/*
 * A spreadsheet may strip leading spaces and quotes, so look past them. Look past apostrophes too:
 * text that starts with one then gets a second, and reading it back removes only ours.
 */
bool formula_needs_guard(const char *text, const char *at)
{
    if (at > text && !strchr(CELL_SEPARATORS, at[-1]))
        return false;
    const char first = at[strspn(at, " \"'")];
    return first && strchr(FORMULA_STARTS, first);
}

bool formula_is_guard(const char *text, const char *at)
{
    return *at == '\'' && formula_needs_guard(text, at);
}
