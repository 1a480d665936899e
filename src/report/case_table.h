/* The table of a measured case: a row for each variant. */
#ifndef REPORT_CASE_TABLE_H
#define REPORT_CASE_TABLE_H

#include "engine/result.h"
#include "report/table.h"

/* Both borrow the result. The first column has the variant's name. */
struct table case_table(const struct case_result *result);

/* Of each variant running alone, and then of the idle machine. */
struct table case_energy_table(const struct case_result *result);

#endif
