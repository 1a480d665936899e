#include "workloads/verify/mismatch.h"

#include <math.h>

#include "base/text.h"

bool mismatch_judge(const struct mismatch *mismatch, double limit, const char *when,
                    struct error *error)
{
    if (mismatch->rel_error <= limit)
        return true;
    char element[96];
    if (mismatch->row == SUMMED_ROWS)
        text_format(element, sizeof element, "a weighted sum down column %zu of %s",
                    mismatch->column, mismatch->name);
    else
        text_format(element, sizeof element, "%s[%zu][%zu]", mismatch->name, mismatch->row,
                    mismatch->column);
    if (isnan(mismatch->actual))
        return FAIL(error, "wrong result%s: %s should be %.6g, but is NaN or was never written",
                    when, element, mismatch->expected);
    return FAIL(error,
                "wrong result%s: %s should be %.6g, but is %.6g (relative error %.2g, limit %.2g)",
                when, element, mismatch->expected, mismatch->actual, mismatch->rel_error, limit);
}
