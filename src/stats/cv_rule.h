/* The stopping rule based on the coefficient of variation (CV). */
#ifndef STATS_CV_RULE_H
#define STATS_CV_RULE_H

#include <stdbool.h>
#include <stddef.h>

#include "stats/moments.h"

/* Converged means `streak` disjoint windows in a row whose CV is under `target`. */
struct cv_rule {
    size_t min_samples; /* a window that ends sooner does not count */
    size_t window;
    size_t streak;
    double target;
    size_t give_up; /* the sample cap, when this rule decides when a case stops */
};

/* Zeroed means that no sample has come. */
struct cv_tracker {
    struct moments window;
    uint64_t windows;
    double last_cv; /* of the last whole window, if there was one */
    uint64_t streak;
    bool converged; /* stays set when a later window breaks the streak */
};

/* Returns true when the sample completes a window. */
bool cv_tracker_add(struct cv_tracker *tracker, const struct cv_rule *rule, double sample);

#endif
