/* All that `run` prints of a case: its table, remarks, budgets and decision. */
#ifndef FEATURES_RUN_REPORT_H
#define FEATURES_RUN_REPORT_H

#include "features/run/batching.h"
#include "model/adapter.h"
#include "report/budget.h"
#include "report/print.h"
#include "workloads/catalog.h"

/*
 * The adapter, or else the model, names the layers that have the case's shape. Both may be empty.
 */
void case_report_print(struct printer *printer, const struct case_result *result, uint64_t calls,
                       const struct model *model, const struct adapter *adapter);

void case_report_print_checks(struct printer *printer, const struct case_result *result, size_t row,
                              const struct check *checks, size_t count);

/* Whether to merge, for a case that has timed merging. */
void case_report_print_decision(struct printer *printer, const struct case_result *result,
                                uint64_t calls);
void case_report_print_batches(struct printer *printer, const struct batch_advice *advice);

#endif
