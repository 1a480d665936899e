/* What `stress` prints and exports for one test. */
#ifndef FEATURES_STRESS_REPORT_H
#define FEATURES_STRESS_REPORT_H

#include "features/stress/stress.h"
#include "report/case_columns.h"
#include "report/print.h"

void stress_print(struct printer *printer, const struct case_result *result,
                  const struct stress_verdict *verdict, size_t cpus);

struct stress_rows {
    struct case_rows measured;
    struct stress_verdict verdict;
};

/*
 * A row for each tenth of a sustained run. Other tests have two: without background load ("calm")
 * and with it ("contested").
 */
struct records stress_columns_of(const struct stress_rows *rows);

#endif
