/* A plan's results, cut down to what an export's rows hold, so that 100,000 cases fit in memory. */
#ifndef ADVICE_SWEEP_SURVEY_H
#define ADVICE_SWEEP_SURVEY_H

#include "advice/fusion/decision.h"
#include "engine/plan.h"
#include "workloads/catalog.h"

enum { MAX_SURVEY_NAMES = 32 };

struct survey_estimate {
    float value, low, high;
};

/* NaN is unknown, and a variant that failed has no median. */
struct survey_row {
    float median_ns, min_ns, p99_ns;
    struct survey_estimate speedup; /* over the first row */
    float overhead, roof_share, cv, rows_per_s, gflops;
    bool is_rival; /* it does the same work as the first row */
    bool has_failed;
    bool is_overhead_sure; /* its interval leaves out zero */
};

/* Zeroed means not measured. */
struct survey_cell {
    bool is_measured;
    bool has_clear_lead; /* known from the whole result, which an export does not have */
    enum stop stop;
    float temp_c;
    unsigned disturbances; /* as in struct conditions */

    /* What a decision needs, for any number of calls. */
    bool is_decided;
    enum choice unmerged;
    enum merge_way way;
    struct survey_estimate benefit, merge_ns, saving_ns, break_even;
    float call_ns[CHOICE_UNDECIDED]; /* merging's is without the merge */
};

static inline bool survey_is_unsettled(const struct survey_cell *cell)
{
    return cell->stop != STOP_PRECISE && cell->stop != STOP_CV && cell->stop != STOP_ERROR;
}

/* The rows of one workload's cases, each as an index into the survey's names. */
struct survey_lineup {
    size_t first_case, row_count, primary_row;
    size_t names[MAX_VARIANTS];

    /* An export's layer has no decision, so the primary row is judged against the unfused one. */
    bool weighs_fusing;
    size_t unfused_row;
};

struct survey {
    const struct plan *plan; /* it must outlive the survey */
    size_t count;            /* cases are numbered as in the plan */
    size_t name_count;
    char names[MAX_SURVEY_NAMES][VARIANT_NAME_SIZE];
    size_t choice_names[CHOICE_UNDECIDED];
    bool has_decisions;
    struct survey_lineup lineups[MAX_WORKLOADS];
    size_t stride; /* rows to a case */
    struct survey_cell *cells;
    struct survey_row *rows;

    /*
     * NULL where every combination of the lists is a case. An export's cases are instead at these
     * spots, which ascend, and all other spots lead to an unmeasured case numbered `count`.
     */
    struct spot *spots;
};

/* Call survey_free() even if it fails. */
bool survey_open(struct survey *survey, const struct plan *plan, struct error *error);
void survey_free(struct survey *survey);

/* For making one from an export. A new name is added. */
bool survey_name(struct survey *survey, const char *name, size_t *index, struct error *error);
bool survey_allocate(struct survey *survey, struct error *error);
struct survey_estimate survey_narrow(struct estimate estimate);
struct estimate survey_widen(struct survey_estimate narrow);
struct survey_row survey_blank_row(void);

/* The name to show first. */
static inline size_t survey_primary(const struct survey *survey)
{
    return survey->lineups[0].names[survey->lineups[0].primary_row];
}

/* Fills a cell, and as many rows as the result has. It may still be running. */
void survey_reduce(const struct case_result *result, struct survey_cell *cell,
                   struct survey_row *rows);
void survey_add(struct survey *survey, const struct case_result *result);

struct survey_case {
    const struct survey *survey;
    const struct survey_lineup *lineup;
    const struct survey_cell *cell;
    const struct survey_row *rows;
};

struct survey_case survey_case(const struct survey *survey, size_t index);

/* The row of this name, or else the workload's primary one. */
size_t survey_row_named(const struct survey_lineup *lineup, size_t name);

/* A place in each of the plan's lists. Spots that a workload cannot tell apart share a case. */
struct spot {
    size_t at[AXIS_COUNT];
};

struct spot survey_spot(const struct survey *survey, size_t index);
size_t survey_index(const struct survey *survey, const struct spot *spot);

/* Where ascending lists have these values. One that its list lacks gives a neighbour. */
struct spot survey_spot_of(const struct plan *plan, const uint64_t *values);

/* The case at a spot, whether it was measured or not. */
struct survey_case survey_case_at(const struct survey *survey, const struct spot *spot);
void survey_spec(const struct survey *survey, const struct spot *spot, struct case_spec *spec);

/* True for an axis along which there are different cases. */
bool survey_varies(const struct survey *survey, enum axis_name axis);

/* As "rank 16, batch 8": the axes that vary, less those whose bits are in `left_out`. */
struct case_title survey_phrase(const struct survey *survey, const struct spot *spot,
                                unsigned left_out);

#endif
