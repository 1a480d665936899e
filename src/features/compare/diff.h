/* Two exports, compared. docs/ci.md has the reasoning. */
#ifndef FEATURES_COMPARE_DIFF_H
#define FEATURES_COMPARE_DIFF_H

#include "features/compare/finding.h"
#include "features/compare/significance.h"
#include "features/compare/timing_list.h"

/* Zeroed means empty. */
struct diff {
    struct timing_list lists[AGE_COUNT];
    struct change_limits rules;

    struct change *changes; /* worst first */
    size_t count, counts[OUTCOME_COUNT];
    size_t judged[OUTCOME_COUNT];    /* as `counts`, without the rows that were not judged */
    size_t exemptions[EXEMPT_COUNT]; /* the first counts the rows that were judged */
    struct alarm_findings findings;
    struct estimate drift; /* the baselines' slowdowns: the median, least and greatest */
};

/* Compares the finished lists. Fails if no row under test can be judged, or none of the plugins'
 * can. */
bool diff_compare(struct diff *diff, struct change_limits rules, struct error *error);
void diff_free(struct diff *diff);

static inline bool diff_has_regression(const struct diff *diff)
{
    return diff->counts[OUTCOME_BROKEN] + diff->counts[OUTCOME_REGRESSION] > 0;
}

#endif
