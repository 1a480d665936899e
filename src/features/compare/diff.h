/* Two exports, compared. docs/ci.md has the reasoning. */
#ifndef FEATURES_COMPARE_DIFF_H
#define FEATURES_COMPARE_DIFF_H

#include "features/compare/figure_change.h"

/* The exports of `model` and `load` have several figures in a row, each with its own change. */
struct figure_diff {
    struct figure_rows lists[AGE_COUNT];
    struct row_key key;
    struct figure_change *changes; /* worst first */
};

/* Zeroed means empty. */
struct diff {
    enum saved_kind kind;
    struct change_limits limits;

    size_t count, counts[OUTCOME_COUNT];
    size_t judged[OUTCOME_COUNT];        /* as `counts`, without the rows that were not judged */
    size_t not_judged[NOT_JUDGED_COUNT]; /* by reason; the first is the judged rows */

    struct figure_diff figures; /* for all kinds but SAVED_RUN, which has the members below */

    struct export_rows lists[AGE_COUNT];
    struct change *changes; /* worst first */
    struct noise_estimate noise;
    struct estimate drift; /* the baselines' slowdowns: the median, least and greatest */
};

/* Reads two exports of one kind into an empty diff. Call diff_free() even if it fails. */
bool diff_read_files(const char *const paths[AGE_COUNT], struct diff *diff, struct error *error);

/* Fails if no row under test can be judged, or if there are plugins and none of theirs can. */
bool diff_compare(struct diff *diff, struct change_limits limits, struct error *error);
void diff_free(struct diff *diff);

/* These are diff_compare()'s parts. A cause is what an error says of a row. */
bool figure_diff_compare(struct diff *diff, struct error *error);
void diff_count(struct diff *diff, enum outcome outcome, enum not_judged reason);
extern const char *const not_judged_causes[NOT_JUDGED_COUNT];

/* A bit for each of the key's columns in which the rows differ. It is never 0. */
uint32_t figure_diff_varying(const struct figure_diff *diff);

static inline bool diff_has_regression(const struct diff *diff)
{
    return diff->counts[OUTCOME_BROKEN] + diff->counts[OUTCOME_REGRESSION] > 0;
}

#endif
