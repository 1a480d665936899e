/* The cases of an export, gathered row by row. They need not form a grid. */
#ifndef FEATURES_SWEEP_SAVED_SWEEP_H
#define FEATURES_SWEEP_SAVED_SWEEP_H

#include "features/sweep/conclusions.h"
#include "report/import/saved_row.h"

struct saved_variant {
    bool is_there;
    struct sweep_row figures;
    enum stop stop;
    unsigned disturbances;
};

struct saved_case {
    uint64_t values[AXIS_COUNT]; /* 0 for an axis that its workload ignores */
    char cpu[sizeof((struct saved_row){0}.cpu)], time_utc[sizeof((struct saved_row){0}.time_utc)];
    float temp_c;
    char *error; /* of the last row that failed, or NULL */
    struct saved_variant rows[MAX_VARIANTS];
};

/* Zeroed means empty. */
struct saved_sweep {
    struct sweep_results
        outline;        /* only its names, and its lineups by their place in the catalog */
    enum device device; /* of the first row */
    size_t count;
    struct saved_case **cases; /* in the order of their values */
    const struct saved_case *latest;
    size_t replaced_rows, foreign_rows;
    bool has_weak_baseline;
};

/*
 * The row replaces an earlier one of its case and variant, and all of the case if that was measured
 * on another CPU. One that cannot be shown with the others is counted as foreign.
 */
bool saved_sweep_add(struct saved_sweep *saved_sweep, const struct saved_row *row,
                     struct error *error);
void saved_sweep_clear(struct saved_sweep *saved_sweep);

/*
 * Of an archive that has cases. The survey numbers them as the archive does now, and borrows only
 * the plan. Call survey_free() and plan_free() even if it fails.
 */
bool saved_sweep_results(const struct saved_sweep *saved_sweep, struct plan *plan,
                         struct sweep_results *results, struct error *error);

/* The CPU that the cases were measured on, or that there were several. */
const char *saved_sweep_cpu(const struct saved_sweep *saved_sweep);

/* What to know about the file: the warnings, or else the rest. */
void saved_sweep_remarks(const struct saved_sweep *saved_sweep, bool warnings,
                         struct conclusions *conclusions);

#endif
