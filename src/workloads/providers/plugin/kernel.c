#include "workloads/providers/plugin/kernel.h"

#include <inttypes.h>

#include "base/sizes.h"
#include "base/text.h"
#include "workloads/providers/python/row.h"

/* In a longer sum, rounding could hide one call that is wrong by a few percent. */
enum { MOST_SUMMED_CALLS = 256 };
_Static_assert((int)MOST_SUMMED_CALLS <= (int)MOST_PYTHON_SAMPLES, "a part must fit one reply");

bool plugin_kernel_load(struct plugin_kernel *kernel, const struct variant *variant,
                        struct plugin_operands *operands, struct error *error)
{
    const struct setup *const setup = operands->setup;
    struct plugin_knobs knobs = {0};
    *kernel =
        (struct plugin_kernel){variant_runs_in_python(variant) ? &plugin_in_python : &plugin_in_c,
                               variant, operands, .pack_ns = NAN};
    if (!kernel->language->load(kernel, &knobs, error))
        return false;
    text_sanitize(kernel->name);
    for (struct plugin_knob *knob = knobs.list; knob < knobs.list + knobs.count; knob++) {
        text_sanitize(knob->name);
        for (size_t i = 0; i < knob->value_count; i++)
            text_sanitize(knob->labels[i]);
    }
    if (variant == setup->variants && setup->declared_knobs)
        *setup->declared_knobs = knobs;
    return true;
}

bool plugin_kernel_call(struct plugin_kernel *kernel, struct error *error)
{
    return kernel->language->run(kernel, (struct burst){0, 1, 1}, &(double){0}, error) &&
           plugin_operands_check_bounds(kernel->operands, error);
}

bool plugin_judge_calls(const struct mismatch *mismatch, uint64_t first, size_t count,
                        struct error *error)
{
    if (mismatch->rel_error <= call_check_limit(count))
        return true;
    char when[96];
    if (count == 1)
        text_format(when, sizeof when, " on call %" PRIu64, first + 1);
    else
        text_format(when, sizeof when, " in the sum of calls %" PRIu64 " to %" PRIu64, first + 1,
                    first + count);
    return mismatch_judge(mismatch, call_check_limit(count), when, error);
}

struct checker {
    plugin_check *check;
    void *context;
};

static bool run_part(struct plugin_kernel *kernel, struct burst part, double *sample_ns,
                     struct checker checker, struct error *error)
{
    const struct plugin_calls calls = {part, kernel->calls, kernel->operands->copies.turn};
    return kernel->language->run(kernel, part, sample_ns, error) &&
           plugin_operands_check_bounds(kernel->operands, error) &&
           checker.check(checker.context, kernel, calls, error);
}

/* `layer` overwrites y, so each sample needs its own check. The other kernels add up. */
bool plugin_kernel_time(struct plugin_kernel *kernel, const struct burst *burst, double *sample_ns,
                        plugin_check *check, void *context, struct error *error)
{
    const struct checker checker = {check, context};
    const size_t calls = burst->calls_per_sample;
    const bool adds = kernel->operands->op != PLUGIN_LAYER;
    const bool is_python = kernel->language == &plugin_in_python;
    const size_t kept = is_python ? kernel->operands->kept_count : 0;
    const size_t most_samples = size_max(1, adds ? MOST_SUMMED_CALLS / calls : kept);

    /* A check evicts a small adapter from L1, and a request to Python evicts the interpreter. */
    const size_t rewarming = is_python ? burst->untimed_calls > 0 : adds;
    const size_t leading = burst->samples > 0 ? size_min(rewarming, burst->untimed_calls) : 0;
    for (size_t left = burst->untimed_calls - leading; left > 0;) {
        const struct burst part = {0, 1, size_min(left, adds ? MOST_SUMMED_CALLS : calls)};
        if (!run_part(kernel, part, &(double){0}, checker, error))
            return false;
        left -= part.calls_per_sample;
    }
    for (size_t done = 0; done < burst->samples;) {
        const struct burst part = {done > 0 ? rewarming : leading,
                                   size_min(burst->samples - done, most_samples), calls};
        if (!run_part(kernel, part, sample_ns + done, checker, error))
            return false;
        done += part.samples;
    }
    return true;
}
