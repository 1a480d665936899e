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

/* So many decimals, or as many more as a small percentage takes to show two digits. */
int percent_decimals(double fraction, int decimals);

/* As units_percent(), but a small share is not rounded away: 0.023%. */
struct quantity percent_visible(double fraction);

#endif
