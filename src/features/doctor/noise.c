#include "features/doctor/noise.h"

static size_t count_cases(const void *context)
{
    (void)context;
    return 1;
}

static void give_case(void *context, size_t index, struct case_spec *spec)
{
    (void)index;
    const struct noise_trial *const trial = context;
    *spec = trial->spec;
    /* No pauses to cool and no second try: the case must show the machine as it is. */
    spec->rules.guard.patience_ns = 0;
    spec->rules.remeasures = false;
}

static void take_result(void *context, const struct case_result *result)
{
    struct noise_trial *const trial = context;
    struct noise *const noise = &trial->noise;
    const struct variant_result *const first = &result->variants[0], *const twin = first + 1;
    if (first->failed || twin->failed) {
        noise->error = first->failed ? first->error : twin->error;
        return;
    }
    noise->is_measured = true;
    noise->rounds = result->rounds;
    noise->speedup = twin->versus[VERSUS_BASELINE].speedup;
    noise->verdict = twin->versus[VERSUS_BASELINE].verdict;
    noise->ns = first->ns;
    noise->cv = first->cv;
    noise->conditions = result->conditions;
}

struct case_source noise_cases(struct noise_trial *trial, const struct plan *plan)
{
    struct case_spec *const spec = &trial->spec;
    plan_case(plan, 0, spec);
    spec->problem.in = spec->problem.out = 1024;
    spec->problem.batch = 16;
    spec->rules.min_ns = spec->rules.max_ns = NS_PER_S;
    selection_apply(
        &(struct variant_selection){{"openblas", "openblas"}, 2, .isa = plan->selection.isa}, spec);
    trial->noise = (struct noise){
        .title = case_title(spec->workload, &spec->problem),
        .error = {"the case did not end"},
    };
    return (struct case_source){
        .context = trial, .count = count_cases, .give = give_case, .take = take_result};
}
