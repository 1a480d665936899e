/* Which of a case's rows stands for it. */
#ifndef REPORT_PRIMARY_H
#define REPORT_PRIMARY_H

#include "engine/result.h"

/* The row to show first: the fused variant, or else the first that faces the baseline. */
static inline size_t primary_row(const struct case_result *result)
{
    for (size_t row = 0; row < result->row_count; row++)
        if (result->variants[row].variant.implementation->unfused)
            return row;
    return result->row_count > 1;
}

#endif
