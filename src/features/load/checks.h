/* Whether a load kept to its budgets, and passed the convoy test. */
#ifndef FEATURES_LOAD_CHECKS_H
#define FEATURES_LOAD_CHECKS_H

#include "features/load/load_result.h"
#include "report/budget.h"

/*
 * Times are inter-token latencies, and a call is a token. The baseline is not checked. `checks`
 * holds MAX_CHECKS.
 */
size_t load_check_budgets(const struct budgets *budgets, const struct load_result *result,
                          size_t row, struct check *checks);

/* Before a load runs: the budgets that it will not be able to judge. */
size_t load_unmeasurable_budgets(const struct budgets *budgets, const struct load_spec *spec,
                                 struct check *checks);

enum convoy_limit { CONVOY_P99_RISE, CONVOY_WORST_WAIT, CONVOY_FRAGMENTATION, CONVOY_LIMITS };

struct convoy_verdict {
    enum grade grade; /* the worst of its checks; GRADE_NONE for a load with no convoy */
    struct convoy_check {
        double value, limit;
        enum grade grade;
    } checks[CONVOY_LIMITS];
};

struct convoy_verdict load_check_convoy(const struct load_result *result);

/* Whether nothing has failed, and a longer load might settle an overhead budget. */
bool load_needs_more(const struct budgets *budgets, const struct load_result *result);

/* For a load with `longest_ns`, after a round: whether it has settled, or has run out of time. */
bool load_may_end(const struct load_result *result, int64_t elapsed_ns);

#endif
