#include "machine/share.h"

#include <math.h>

struct share_counters share_counters(double part, double whole)
{
    return (struct share_counters){!isnan(part + whole), part, whole};
}

const char *share_advance(struct share_counters *last, struct share_counters now,
                          struct share_counters *step)
{
    const struct share_counters before = *last;
    *last = now;
    *step = share_counters(now.part - before.part, now.whole - before.whole);
    if (!now.known)
        return "not reported by this kernel";
    if (!before.known)
        return "waiting for a second reading";
    return step->part < 0 || step->whole < 0 ? "the counter went backwards" : NULL;
}

void share_set_gauge(struct gauge *gauge, struct share_counters *last, struct share_counters now,
                     const char *source)
{
    struct share_counters step;
    const char *reason = share_advance(last, now, &step);
    if (!reason && step.whole == 0)
        reason = "the counter stands still";
    gauge_set(gauge, reason ? (double)NAN : fmin(step.part / step.whole, 1), source, reason);
}
