/* The rows that `stress` exports. */
#ifndef FEATURES_STRESS_COLUMNS_H
#define FEATURES_STRESS_COLUMNS_H

#include "features/stress/stress.h"
#include "report/case_columns.h"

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
