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
    enum choice choice;
    double calls; /* that the choice is for; 0 if there is none */
    float merge_ns;
    struct sweep_estimate break_even;
    char *error; /* of the last row that failed, or NULL */
    struct saved_variant rows[MAX_VARIANTS];
};

/* Zeroed means empty. */
struct saved_sweep {
    struct sweep_results layout; /* holds only the names, and the selections by catalog index */
    enum device device;          /* of the first row */
    size_t count;
    struct saved_case **cases; /* in the order of their values */
    const struct saved_case *latest;
    size_t replaced_rows, skipped_rows;
    bool has_weak_baseline;
};

/*
 * A row_taker, whose context is a struct saved_sweep. The row replaces an earlier row of the same
 * case and variant. If it comes from another CPU, it replaces the whole case. A row that cannot be
 * shown with the others is counted in `skipped_rows`.
 */
bool saved_sweep_add(void *context, const struct saved_row *row, struct error *error);
void saved_sweep_clear(struct saved_sweep *saved_sweep);

/*
 * Builds results from a saved sweep that has cases, numbered in their present order. The results
 * borrow only `plan`. Call sweep_results_free() and plan_free() even if it fails.
 */
bool saved_sweep_results(const struct saved_sweep *saved_sweep, struct plan *plan,
                         struct sweep_results *results, struct error *error);

/* The CPU that the cases were measured on, or that there were several. */
const char *saved_sweep_cpu(const struct saved_sweep *saved_sweep);

/* Sentences about the file: either its warnings, or its other notes. */
void saved_sweep_remarks(const struct saved_sweep *saved_sweep, bool warnings,
                         struct conclusions *conclusions);

#endif
