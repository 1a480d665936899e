/* All that `load` prints of a load: its tables, remarks and checks. */
#ifndef FEATURES_LOAD_REPORT_H
#define FEATURES_LOAD_REPORT_H

#include <stdio.h>

#include "features/load/checks.h"

void load_report_print(FILE *stream, const struct load_result *result);

/* The quality, the convoy test and the budgets, where there are any. */
void load_report_print_checks(FILE *stream, const struct load_result *result,
                              const struct budgets *budgets);

#endif
