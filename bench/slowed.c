#include "slowed.h"

#include <math.h>

#include "base/clock.h"

static struct slowed {
    struct implementation wrapper;
    const struct implementation *kernel;
    double share, owed_ns;
    unsigned period, calls;
} slots[MAX_VARIANTS];

/* A spin's overshoot is taken off the next, so the share holds for fast kernels. */
static void call_slowed(void *operands, const struct variant *variant)
{
    struct slowed *const slot = &slots[(const struct slowed *)variant->implementation - slots];
    const int64_t start = clock_now(&system_clock);
    slot->kernel->call(operands, variant);
    const int64_t end = clock_now(&system_clock);
    const double due_ns = fmax(slot->owed_ns, -100) + slot->share * (double)(end - start);
    const bool pays = ++slot->calls % slot->period == 0;
    double spun_ns = 0;
    while (pays && spun_ns < due_ns)
        spun_ns = (double)(clock_now(&system_clock) - end);
    slot->owed_ns = due_ns - spun_ns;
}

void slowed_apply_rarely(struct case_spec *spec, size_t index, double share, unsigned period)
{
    const struct implementation *const kernel = spec->variants[index].implementation;
    slots[index] = (struct slowed){*kernel, kernel, share, 0, period, 0};
    slots[index].wrapper.call = call_slowed;
    spec->variants[index].implementation = &slots[index].wrapper;
}

void slowed_apply(struct case_spec *spec, size_t index, double share)
{
    slowed_apply_rarely(spec, index, share, 1);
}
