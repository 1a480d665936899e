/* A sweep's results, reduced to what an export holds, so that 100,000 cases fit in memory. */
#ifndef FEATURES_SWEEP_RESULTS_H
#define FEATURES_SWEEP_RESULTS_H

#include "engine/plan.h"
#include "features/fusion/decision.h"
#include "workloads/catalog.h"

enum {
    MAX_SWEEP_NAMES = 32,
    FASTER_VARIANT =
        MAX_SWEEP_NAMES, /* in place of a name's index: fused or separate, by the case */
};

struct sweep_estimate {
    float value, low, high;
};

/* NaN is unknown, and a variant that failed has no median. */
struct sweep_row {
    float median_ns, min_ns, p99_ns;
    struct sweep_estimate speedup; /* over the first row */
    struct sweep_estimate overhead;
    float roof_share, cv, rows_per_s, gflops;
    bool is_candidate; /* it does the same work as the first row, so it may win */
    bool has_failed;
};

/* Zeroed means not measured. */
struct sweep_cell {
    bool is_measured;
    bool has_clear_lead; /* needs the full result, so it is false for an export */
    enum stop stop;
    float temp_c;
    unsigned disturbances; /* as in struct conditions */

    /* What a decision needs, for any number of calls. */
    bool is_decided;
    enum choice unmerged;
    enum merge_way way;
    struct sweep_estimate benefit, merge_ns, saving_ns, break_even;
    float call_ns[CHOICE_UNDECIDED]; /* for merging, this excludes the merge itself */

    /* An export has only the outcome for one number of calls, with `merge_ns` and `break_even`. */
    enum choice saved_choice;
    float saved_calls; /* 0 if it has no decision */
};

static inline bool sweep_has_break_even(const struct sweep_cell *cell)
{
    return cell->is_decided || cell->saved_calls > 0;
}

static inline bool sweep_is_unsettled(const struct sweep_cell *cell)
{
    return cell->stop != STOP_PRECISE && cell->stop != STOP_CV && cell->stop != STOP_ERROR;
}

/* The rows of one workload's cases, each as an index into the sweep's names. */
struct sweep_selection {
    size_t row_count, primary_row;
    size_t names[MAX_VARIANTS];

    bool is_reference[MAX_VARIANTS]; /* the row has no adapter */

    /* The primary row is a layer with its adapter fused, and another row keeps the two apart. */
    bool has_unfused;
    size_t unfused_row;
};

struct sweep_results {
    const struct plan *plan;          /* it must outlive the results */
    size_t count;                     /* cases are numbered as in the plan */
    size_t name_count, variant_count; /* names after the variants' are of choices without a row */
    char names[MAX_SWEEP_NAMES][VARIANT_NAME_SIZE];
    size_t choice_names[CHOICE_UNDECIDED];
    bool has_decisions, has_overheads, is_from_export;
    double saved_calls; /* of an export's decisions; NaN if they differ */
    struct sweep_selection selections[MAX_WORKLOADS];
    size_t stride; /* rows to a case */
    struct sweep_cell *cells;
    struct sweep_row *rows;

    /*
     * Where the cases are, in ascending order. An export need not fill its grid: every other grid
     * index maps to one unmeasured case, whose number is `count`.
     */
    struct grid_index *indices;
};

/* Call sweep_results_free() even if it fails. */
bool sweep_results_open(struct sweep_results *results, const struct plan *plan,
                        struct error *error);
void sweep_results_free(struct sweep_results *results);

/* For building results from an export. sweep_find_or_add_name() gives a name's index. */
bool sweep_find_or_add_name(struct sweep_results *results, const char *name, size_t *index,
                            struct error *error);
void sweep_assign_roles(const struct sweep_results *results, const struct workload *workload,
                        struct sweep_selection *selection);
/* Call it once, after the last variant's name is added and `has_decisions` is set. */
bool sweep_name_choices(struct sweep_results *results, struct error *error);
bool sweep_allocate(struct sweep_results *results, struct error *error);
struct sweep_estimate sweep_estimate_pack(struct estimate estimate);
struct estimate sweep_estimate_unpack(struct sweep_estimate narrow);
struct sweep_row sweep_blank_row(void);

/* The variant to show first. */
static inline size_t sweep_primary(const struct sweep_results *results)
{
    const struct sweep_selection *const first = &results->selections[0];
    return first->has_unfused ? FASTER_VARIANT : first->names[first->primary_row];
}

/* As "fused", or "the faster of fused and separate". */
const char *sweep_variant_name(const struct sweep_results *results, size_t variant);

/* Fills a cell, and one row for each of the result's. The case may still be running. */
void sweep_summarise(const struct case_result *result, struct sweep_cell *cell,
                     struct sweep_row *rows);
void sweep_add(struct sweep_results *results, size_t index, const struct case_result *result);

struct sweep_case {
    const struct sweep_results *results;
    const struct sweep_selection *selection;
    const struct sweep_cell *cell;
    const struct sweep_row *rows;
};

struct sweep_case sweep_case(const struct sweep_results *results, size_t index);

/* The row of this variant, or else the workload's primary one; and that row's name. */
size_t sweep_row_of(struct sweep_case measured, size_t variant);
const char *sweep_variant_in(struct sweep_case measured, size_t variant);

/* A position on each axis. Those on an axis that the workload ignores share one case. */
struct grid_index {
    size_t position[AXIS_COUNT];
};

struct grid_index sweep_locate_case(const struct sweep_results *results, size_t index);
size_t sweep_case_number(const struct sweep_results *results, const struct grid_index *at);

/* The index of these values on ascending axes. A value that an axis lacks gives a neighbour. */
struct grid_index sweep_locate_values(const struct plan *plan, const uint64_t *values);

/* The case at a grid index, whether it was measured or not. */
struct sweep_case sweep_case_at(const struct sweep_results *results, const struct grid_index *at);
void sweep_spec(const struct sweep_results *results, const struct grid_index *at,
                struct case_spec *spec);

/* True for an axis along which there are different cases. */
bool sweep_varies(const struct sweep_results *results, enum axis_name axis);

/* As "rank 16, batch 8": the axes that vary, less those whose bits are in `left_out`. */
struct case_title sweep_case_title(const struct sweep_results *results, const struct grid_index *at,
                                   unsigned left_out);

#endif
