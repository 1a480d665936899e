/* The tables of a check, and its printed report. */
#ifndef FEATURES_CHECK_REPORT_H
#define FEATURES_CHECK_REPORT_H

#include "features/check/adapter_check.h"
#include "report/print.h"

/* Each borrows the check. The first two end with the total, and the last two may have no rows. */
struct table check_modules_table(const struct adapter_check *check);
struct table check_kinds_table(const struct adapter_check *check);
struct table check_outputs_table(const struct adapter_check *check);
struct table check_ways_table(const struct adapter_check *check);

void check_print(struct printer *printer, const struct adapter_check *check);

#endif
