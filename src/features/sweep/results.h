/* A plan's results, cut down to what an export's rows hold, so that 100,000 cases fit in memory. */
#ifndef FEATURES_SWEEP_RESULTS_H
#define FEATURES_SWEEP_RESULTS_H

#include "engine/plan.h"
#include "features/fusion/decision.h"
#include "workloads/catalog.h"

enum { MAX_SWEEP_NAMES = 32 };

struct sweep_estimate {
    float value, low, high;
};

/* NaN is unknown, and a variant that failed has no median. */
struct sweep_row {
    float median_ns, min_ns, p99_ns;
    struct sweep_estimate speedup; /* over the first row */
    float overhead, roof_share, cv, rows_per_s, gflops;
    bool is_rival; /* it does the same work as the first row */
    bool has_failed;
    bool is_overhead_sure; /* its interval leaves out zero */
};

/* Zeroed means not measured. */
struct sweep_cell {
    bool is_measured;
    bool has_clear_lead; /* known from the whole result, which an export does not have */
    enum stop stop;
    float temp_c;
    unsigned disturbances; /* as in struct conditions */

    /* What a decision needs, for any number of calls. */
    bool is_decided;
    enum choice unmerged;
    enum merge_way way;
    struct sweep_estimate benefit, merge_ns, saving_ns, break_even;
    float call_ns[CHOICE_UNDECIDED]; /* merging's is without the merge */
};

static inline bool sweep_is_unsettled(const struct sweep_cell *cell)
{
    return cell->stop != STOP_PRECISE && cell->stop != STOP_CV && cell->stop != STOP_ERROR;
}

/* The rows of one workload's cases, each as an index into the survey's names. */
struct sweep_selection {
    size_t first_case, row_count, primary_row;
    size_t names[MAX_VARIANTS];

    /* An export's layer has no decision, so the primary row is judged against the unfused one. */
    bool weighs_fusing;
    size_t unfused_row;
};

struct sweep_results {
    const struct plan *plan; /* it must outlive the survey */
    size_t count;            /* cases are numbered as in the plan */
    size_t name_count;
    char names[MAX_SWEEP_NAMES][VARIANT_NAME_SIZE];
    size_t choice_names[CHOICE_UNDECIDED];
    bool has_decisions;
    struct sweep_selection selections[MAX_WORKLOADS];
    size_t stride; /* rows to a case */
    struct sweep_cell *cells;
    struct sweep_row *rows;

    /*
     * NULL where every combination of the lists is a case. An export's cases are instead at these
     * spots, which ascend, and all other spots lead to an unmeasured case numbered `count`.
     */
    struct grid_index *indices;
};

/* Call survey_free() even if it fails. */
bool sweep_results_open(struct sweep_results *results, const struct plan *plan,
                        struct error *error);
void sweep_results_free(struct sweep_results *results);

/* For making one from an export. A new name is added. */
bool sweep_name(struct sweep_results *results, const char *name, size_t *index,
                struct error *error);
bool sweep_allocate(struct sweep_results *results, struct error *error);
struct sweep_estimate sweep_narrow(struct estimate estimate);
struct estimate sweep_widen(struct sweep_estimate narrow);
struct sweep_row sweep_blank_row(void);

/* The name to show first. */
static inline size_t sweep_primary(const struct sweep_results *results)
{
    return results->selections[0].names[results->selections[0].primary_row];
}

/* Fills a cell, and as many rows as the result has. It may still be running. */
void sweep_summarise(const struct case_result *result, struct sweep_cell *cell,
                     struct sweep_row *rows);
void sweep_add(struct sweep_results *results, const struct case_result *result);

struct sweep_case {
    const struct sweep_results *results;
    const struct sweep_selection *selection;
    const struct sweep_cell *cell;
    const struct sweep_row *rows;
};

struct sweep_case sweep_case(const struct sweep_results *results, size_t index);

/* The row of this name, or else the workload's primary one. */
size_t sweep_row_named(const struct sweep_selection *selection, size_t name);

/* A place in each of the plan's lists. Spots that a workload cannot tell apart share a case. */
struct grid_index {
    size_t position[AXIS_COUNT];
};

struct grid_index sweep_locate_case(const struct sweep_results *results, size_t index);
size_t sweep_case_number(const struct sweep_results *results, const struct grid_index *at);

/* Where ascending lists have these values. One that its list lacks gives a neighbour. */
struct grid_index sweep_locate_values(const struct plan *plan, const uint64_t *values);

/* The case at a spot, whether it was measured or not. */
struct sweep_case sweep_case_at(const struct sweep_results *results, const struct grid_index *at);
void sweep_spec(const struct sweep_results *results, const struct grid_index *at,
                struct case_spec *spec);

/* True for an axis along which there are different cases. */
bool sweep_varies(const struct sweep_results *results, enum axis_name axis);

/* As "rank 16, batch 8": the axes that vary, less those whose bits are in `left_out`. */
struct case_title sweep_case_title(const struct sweep_results *results, const struct grid_index *at,
                                   unsigned left_out);

#endif
