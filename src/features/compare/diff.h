/* Two exports, compared. docs/ci.md has the reasoning. */
#ifndef FEATURES_COMPARE_DIFF_H
#define FEATURES_COMPARE_DIFF_H

#include "features/compare/change.h"

/* Zeroed means empty. */
struct diff {
    struct export_rows lists[AGE_COUNT];
    struct change_limits limits;

    struct change *changes; /* worst first */
    size_t count, counts[OUTCOME_COUNT];
    size_t judged[OUTCOME_COUNT];        /* as `counts`, without the rows that were not judged */
    size_t not_judged[NOT_JUDGED_COUNT]; /* by reason; the first is the judged rows */
    struct noise_estimate noise;
    struct estimate drift; /* the baselines' slowdowns: the median, least and greatest */
};

/* Reads both exports into an empty diff, in parallel. Call diff_free() even if it fails. */
bool diff_read_files(const char *const paths[AGE_COUNT], struct diff *diff, struct error *error);

/* Fails if no row under test can be judged, or if there are plugins and none of theirs can. */
bool diff_compare(struct diff *diff, struct change_limits limits, struct error *error);
void diff_free(struct diff *diff);

static inline bool diff_has_regression(const struct diff *diff)
{
    return diff->counts[OUTCOME_BROKEN] + diff->counts[OUTCOME_REGRESSION] > 0;
}

#endif
