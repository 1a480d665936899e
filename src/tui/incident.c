#include "tui/incident.h"

#include <string.h>

#include "report/remarks.h"

/* More causes, or more time lost. */
static double gravity(const struct conditions *conditions)
{
    return __builtin_popcount(conditions->disturbances) + fmax(conditions->preempted, 0) +
           fmax(conditions->steal, 0) + fmax(conditions->cgroup_throttled, 0);
}

void incident_follow(struct incident *incident, struct log *log, const struct case_result *result)
{
    const struct case_title title = case_title(result->workload, &result->problem);
    const struct conditions *const now = &result->conditions;
    if (result->phase < PHASE_WARMING || result->elapsed_ns < incident->elapsed_ns ||
        strcmp(title.text, incident->title.text) != 0)
        incident->entry = 0;

    if (now->disturbances) {
        if (incident->entry == 0) {
            log_add(log, "%s was %s", title.text,
                    remark_on_conditions(now, result->window_ns).text);
            *incident = (struct incident){log->added, title, .worst = *now};
        }
        log_revise(log, incident->entry, "%s was %s", title.text,
                   remark_on_conditions(now, result->window_ns).text);
        incident->elapsed_ns = result->elapsed_ns;
        if (gravity(now) > gravity(&incident->worst))
            incident->worst = *now;
    } else if (incident->entry > 0) {
        log_revise(log, incident->entry, "%s was for a while %s. That has passed", title.text,
                   remark_on_conditions(&incident->worst, 0).text);
    }
    if (!now->disturbances || result->phase == PHASE_DONE)
        incident->entry = 0;
}
