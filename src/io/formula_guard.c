#include "io/formula_guard.h"

#include <string.h>

/* A spreadsheet may strip spaces and quotes. The text's own apostrophe must not pass for a guard.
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
