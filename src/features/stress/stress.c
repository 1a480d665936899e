#include "features/stress/stress.h"

#define CONTESTED_NS (4 * NS_PER_S)

/* A fall in the clock that is worth a mention. */
#define NOTABLE_FALL 0.03

const char *const stress_test_names[STRESS_TEST_COUNT] = {"sustained", "memory", "saturation"};

static size_t count_cases(const void *context)
{
    const struct stress *const stress = context;
    return plan_count(stress->plan) * stress->tests->count;
}

/* Heat and contention are the point of the test, so it never pauses to cool or measures again. */
static void give_case(void *context, size_t index, struct case_spec *spec)
{
    const struct stress *const stress = context;
    const enum stress_test test =
        (enum stress_test)stress->tests->values[index % stress->tests->count];
    plan_case(stress->plan, index / stress->tests->count, spec);
    const struct variant_selection *const selection = &stress->plan->selection;
    spec->variant_count = 0;
    if (!case_add_named(spec, selection->count > 0 ? selection->names[0] : "tuned",
                        selection->isa) &&
        !case_add_named(spec, "tuned", selection->isa))
        case_add_implementation(spec, workload_rows(spec->workload).at[0], selection->isa);
    spec->rules = (struct sampling_rules){.max_ns = stress->sustained_ns,
                                          .warmup_calls = spec->rules.warmup_calls,
                                          .cv = spec->rules.cv,
                                          .skips_roofline = true};
    if (test == STRESS_SUSTAINED) {
        spec->rules.lasts_ns = stress->sustained_ns;
        return;
    }
    spec->rules.stressor_kind = test == STRESS_MEMORY ? STRESSOR_MEMORY : STRESSOR_CORES;
    spec->rules.min_ns = spec->rules.max_ns =
        stress->sustained_ns < CONTESTED_NS ? stress->sustained_ns : CONTESTED_NS;
    /* The p99 limit is relative, so INFINITY here only asks for enough samples to have a p99. */
    spec->rules.limits = (struct row_limits){.p99_ns = INFINITY,
                                             .least_speedup = 1 - stress->limits.throughput_loss};
    spec->variants[0].is_subject = true;
    struct variant *const contested = &spec->variants[spec->variant_count++];
    *contested = spec->variants[0];
    contested->is_stressed = true;
    text_append(contested->name, sizeof contested->name, "#2");
}

struct case_source stress_cases(struct stress *stress)
{
    return (struct case_source){stress, count_cases, give_case, NULL};
}

static void explain_drift(const struct period *first, const struct period *last,
                          struct stress_verdict *verdict)
{
    const double clock = (double)(last->mhz / first->mhz) - 1;
    if (isnan(clock))
        SAY(&verdict->cause, "The clock's frequency is unknown");
    else if (clock < -NOTABLE_FALL)
        SAY(&verdict->cause, "The clock fell %s, from %.0f to %.0f MHz", units_percent(-clock).text,
            (double)first->mhz, (double)last->mhz);
    else
        SAY(&verdict->cause, "The clock held, at %.0f and then %.0f MHz", (double)first->mhz,
            (double)last->mhz);
    if (isnan(first->celsius + last->celsius))
        SAY(&verdict->cause, "; the temperature is unknown.");
    else
        SAY(&verdict->cause, "; the temperature went from %.0f to %.0f C.", (double)first->celsius,
            (double)last->celsius);
}

static void judge_sustained(const struct case_result *result, struct stress_limits limits,
                            struct stress_verdict *verdict)
{
    const struct timeline *const timeline = &result->timeline;
    if (timeline->count < LASTING_PERIODS) {
        SAY(&verdict->reason,
            "A tenth of the run was too short for one round: give a longer --time.");
        return;
    }
    const struct period *const first = &timeline->periods[0],
                               *const last = &timeline->periods[timeline->count - 1];
    verdict->before = first->ns[0];
    verdict->after = last->ns[0];
    const double slowdown = (double)(verdict->after.mean / verdict->before.mean) - 1;
    verdict->throughput.value = 1 / (1 + slowdown) - 1;
    verdict->p99 = (double)(verdict->after.p99 / verdict->before.p99) - 1;
    verdict->grade = slowdown > limits.slowdown ? GRADE_FAILED : GRADE_PASSED;
    SAY(&verdict->reason,
        "From the first tenth to the last, the mean call changed by %+.1f%%; the limit is %+.3g%%.",
        100 * slowdown, 100 * limits.slowdown);
    explain_drift(first, last, verdict);
}

static struct period_latency latency_of(const struct variant_result *row)
{
    return (struct period_latency){(float)row->ns.mean, (float)row->ns.median, (float)row->ns.p99,
                                   (float)row->ns.max};
}

static void judge_contested(const struct case_result *result, struct stress_limits limits,
                            struct stress_verdict *verdict)
{
    const struct variant_result *const calm = &result->variants[0], *const contested =
                                                                        &result->variants[1];
    const struct estimate speedup = contested->versus[VERSUS_BASELINE].speedup;
    verdict->before = latency_of(calm);
    verdict->after = latency_of(contested);
    verdict->throughput = (struct estimate){speedup.value - 1, speedup.low - 1, speedup.high - 1};
    verdict->p99 = contested->ns.p99 / calm->ns.p99 - 1;
    const bool is_undecided = !(-verdict->throughput.low <= limits.throughput_loss);
    if (-verdict->throughput.high > limits.throughput_loss || verdict->p99 > limits.p99_rise)
        verdict->grade = GRADE_FAILED;
    else if (!is_undecided && !isnan(verdict->p99))
        verdict->grade = GRADE_PASSED;

    SAY(&verdict->reason, "Throughput %+.1f%% (%+.1f to %+.1f), against a limit of -%.3g%%; ",
        100 * verdict->throughput.value, 100 * verdict->throughput.low,
        100 * verdict->throughput.high, 100 * limits.throughput_loss);
    if (isnan(verdict->p99))
        SAY(&verdict->reason, "the test ended before the 100 samples that a p99 needs.");
    else
        SAY(&verdict->reason, "p99 %+.1f%%, against %+.3g%%.", 100 * verdict->p99,
            100 * limits.p99_rise);
    if (is_undecided && verdict->grade != GRADE_FAILED)
        SAY(&verdict->reason,
            " The limit lies within the interval: use a quieter machine, or a --max-loss "
            "outside it.");
    if (!isnan(result->stressors_gbps))
        SAY(&verdict->cause, "The streaming thread moved %s GB/s.",
            units_number(result->stressors_gbps).text);
}

const struct error *stress_error(const struct case_result *result)
{
    for (size_t i = 0; i < result->row_count; i++)
        if (result->variants[i].failed)
            return &result->variants[i].error;
    return NULL;
}

struct stress_verdict stress_judge(const struct case_result *result, struct stress_limits limits)
{
    static const enum stress_test tests[] = {[STRESSOR_NONE] = STRESS_SUSTAINED,
                                             [STRESSOR_MEMORY] = STRESS_MEMORY,
                                             [STRESSOR_CORES] = STRESS_SATURATION};
    struct stress_verdict verdict = {tests[result->rules.stressor_kind],
                                     GRADE_UNMEASURABLE,
                                     UNKNOWN_PERIOD_LATENCY,
                                     UNKNOWN_PERIOD_LATENCY,
                                     UNKNOWN_ESTIMATE,
                                     .p99 = NAN};
    const struct error *const error = stress_error(result);
    if (error)
        SAY(&verdict.reason, "Not measured: %.230s.", error->message);
    else if (result->stop == STOP_INTERRUPTED)
        SAY(&verdict.reason, "It was interrupted.");
    else if (verdict.test == STRESS_SUSTAINED)
        judge_sustained(result, limits, &verdict);
    else
        judge_contested(result, limits, &verdict);
    return verdict;
}

bool stress_shares_a_cpu(const struct case_result *result, size_t cpus)
{
    const size_t busy = stressors_count(result->rules.stressor_kind, cpus);
    return busy > 0 && busy + result->problem.threads > cpus;
}
