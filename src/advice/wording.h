/* What the files that write sentences share. */
#ifndef ADVICE_WORDING_H
#define ADVICE_WORDING_H

#include "base/text.h"
#include "base/units.h"

/* Appends to the `text` of a remark, a note or the like, through a pointer to it. */
#define SAY(holder, ...) text_append((holder)->text, sizeof(holder)->text, __VA_ARGS__)

static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

#endif
