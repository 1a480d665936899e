/* The exported columns of a measured case. */
#ifndef REPORT_CASE_COLUMNS_H
#define REPORT_CASE_COLUMNS_H

#include "io/record.h"
#include "report/budget.h"
#include "report/remarks.h"
#include "workloads/catalog.h"

/* Zeroed means that nothing was decided. */
struct exported_decision {
    const char *choice; /* as "merge" */
    uint64_t calls;     /* per adapter */
    double merge_ns;
    struct estimate break_even; /* calls */
};

/* The case may still be running. */
struct case_rows {
    const struct device_facts *facts;
    const struct case_result *result;
    const struct budgets *budgets; /* or NULL */
    struct exported_decision decision;
};

/* The records borrow `rows`. */
struct records columns_of(const struct case_rows *rows);

/* For other exports: a case's first columns, and the machine's. */
void columns_add_case(struct record *record, const struct case_result *result, size_t index);
void columns_add_machine(struct record *record, const struct device_facts *facts);

/* The columns `threads`, `cache`, `format` and the machine's, which end several exports. */
void columns_add_setting(struct record *record, const struct problem *problem,
                         const struct device_facts *facts);
void columns_add_adapter_dtype(struct record *record, const struct workload *workload,
                               const struct problem *problem);

/* The column `flags`: these words, and then those for the provenance. */
void columns_add_flags(struct record *record, const char *words, struct provenance provenance);

/* The columns `budget` and `budget_checks`. */
void columns_add_checks(struct record *record, const struct check *checks, size_t count);

/* The columns workload, in, out, rank and batch.   */
void columns_add_shape(struct record *record, const struct workload *workload,
                       const struct problem *problem);

#endif
