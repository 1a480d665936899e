#include "stats/cv_rule.h"

bool cv_tracker_add(struct cv_tracker *tracker, const struct cv_rule *rule, double sample)
{
    moments_add(&tracker->window, sample);
    if (tracker->window.count < rule->window)
        return false;

    tracker->last_cv = moments_cv(&tracker->window);
    tracker->window = (struct moments){0};
    tracker->windows++;
    const bool counts = tracker->windows * rule->window >= rule->min_samples;
    tracker->streak = counts && tracker->last_cv < rule->target ? tracker->streak + 1 : 0;
    tracker->converged |= tracker->streak >= rule->streak;
    return true;
}
