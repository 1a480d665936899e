#include "report/remarks.h"

/* The last timed row with an adapter: our own kernel, where that ran. */
static const struct variant_facts *adapted_facts(const struct case_result *result)
{
    for (size_t row = result->row_count; row-- > 0;)
        if (result->variants[row].samples > 0 && result->variants[row].facts.parameters > 0)
            return &result->variants[row].facts;
    return NULL;
}

static void add_size(struct remark *remark, const char *name, double bytes)
{
    if (bytes > 0)
        SAY(remark, "; %s %s", name, units_bytes(bytes).text);
}

struct remark remark_on_sizes(const struct case_result *result)
{
    struct remark remark = {""};
    const struct variant_facts *const facts = adapted_facts(result);
    if (!facts)
        return remark;
    SAY(&remark, "%s parameters", units_count(facts->parameters).text);
    add_size(&remark, "weights", facts->weight_bytes);
    add_size(&remark, "gradients", facts->gradient_bytes);
    add_size(&remark, "EWC state", facts->ewc_bytes);
    SAY(&remark, ".");
    return remark;
}

struct remark remark_on_rounding(const struct case_result *result)
{
    struct remark remark = {""};
    const char *const text = remark.text;
    double worst = NAN;
    bool has_rounded_row = false;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct variant_result *const row = &result->variants[i];
        worst = fmax(worst, row->facts.rounding_error);
        has_rounded_row |= row->samples > 0 && !result_ran_unrounded(result, row);
        if (result_ran_unrounded(result, row))
            SAY(&remark, "%s%s", *text ? ", " : "", row->variant.name);
    }
    if (*text)
        SAY(&remark, " ran in f32%s.",
            has_rounded_row && result_ran_unrounded(result, &result->variants[0])
                ? ", so the speedups are against an f32 baseline"
                : "");
    bool has_wide_adapter = false;
    for (const struct variant_result *row = result->variants;
         row < result->variants + result->row_count; row++) {
        if (result_ran_adapter_in_f32(result, row))
            SAY(&remark, "%s%s", has_wide_adapter ? ", " : *text ? " " : "", row->variant.name);
        has_wide_adapter |= result_ran_adapter_in_f32(result, row);
    }
    if (has_wide_adapter)
        SAY(&remark, " held the adapter in f32.");
    if (!isnan(worst))
        SAY(&remark, "%s%s error is up to %s%% of the largest output.", *text ? " " : "",
            problem_dtype_name(&result->problem), units_number(100 * worst).text);
    return remark;
}

void provenance_add(struct provenance *sum, struct provenance more)
{
    sum->is_tuned |= more.is_tuned;
    sum->has_real_adapter |= more.has_real_adapter;
    sum->runs_dora_as_lora |= more.runs_dora_as_lora;
    sum->disturbances |= more.disturbances;
    if (more.weakness) {
        sum->weak_library = more.weak_library;
        sum->weakness = more.weakness;
    }
}

struct provenance provenance_of(const struct case_result *result)
{
    struct provenance all = {.disturbances = result->conditions.disturbances};
    for (const struct variant_result *row = result->variants;
         row < result->variants + result->row_count; row++) {
        const char *const title = row->variant.implementation->provider->title;
        provenance_add(&all, (struct provenance){row->variant.is_tuned, row->facts.has_real_adapter,
                                                 row->facts.runs_dora_as_lora,
                                                 .weak_library = title, row->facts.weakness});
    }
    return all;
}

struct remark remark_on_weakness(struct provenance provenance)
{
    struct remark remark = {""};
    if (provenance.weakness)
        SAY(&remark,
            "This %s does not use all of your CPU: %s. A build for this CPU would be faster.",
            provenance.weak_library, provenance.weakness);
    return remark;
}

struct remark remark_on_provenance(struct provenance provenance)
{
    struct remark remark = {""};
    if (provenance.weakness)
        SAY(&remark, "%s ", remark_on_weakness(provenance).text);
    SAY(&remark, "%s%s%s",
        provenance.is_tuned ? "Our kernels ran on tuned settings (see --untuned). " : "",
        provenance.has_real_adapter ? "A and B are the adapter's own. " : "",
        provenance.runs_dora_as_lora
            ? "DoRA's magnitudes are left out: `loraprof model` counts them."
            : "");
    text_trim(remark.text);
    return remark;
}

struct remark remark_on_causes(unsigned disturbances)
{
    struct remark remark = {""};
    for (size_t i = 0; i < DISTURBANCE_COUNT; i++)
        if (disturbances & 1u << i)
            SAY(&remark, "%s%s", *remark.text ? ", " : "", disturbance_kinds[i].phrase);
    return remark;
}

struct remark remark_on_conditions(const struct conditions *conditions, int64_t window_ns)
{
    struct remark remark = {"disturbed"}, causes;
    conditions_describe(conditions, causes.text, sizeof causes.text);
    if (window_ns > 0)
        SAY(&remark, " in the last %.0f s", (double)window_ns / NS_PER_S);
    SAY(&remark, ": %s", causes.text);
    return remark;
}

struct remark remark_on_neighbour(const struct neighbour *neighbour)
{
    struct remark remark = {""};
    SAY(&remark, "%s (pid %d)", neighbour->name, (int)neighbour->pid);
    return remark;
}

struct remark remark_on_other_load(const struct machine_readings *readings)
{
    struct remark remark = {""};
    if (isnan(readings->other_load.value))
        return remark;
    SAY(&remark, "Other programs keep %.1f CPUs busy", readings->other_load.value);
    for (size_t i = 0; i < readings->neighbour_count; i++)
        SAY(&remark, "%s %s %.1f", i ? "," : ":",
            remark_on_neighbour(&readings->neighbours[i]).text, readings->neighbours[i].cpus);
    if (readings->are_neighbours_unseen)
        SAY(&remark, " (" NEIGHBOURS_UNSEEN ")");
    return remark;
}

static bool shows_slow_start(const struct case_result *result)
{
    return result->start.is_slow && result->phase <= PHASE_SAMPLING;
}

struct remark remark_on_step(const struct case_result *result)
{
    static const char *const steps[] = {
        [START_PREPARING] = "preparing",    [START_VERIFYING] = "verifying",
        [START_MERGING] = "trying a merge", [START_WARMING] = "warming up",
        [START_ROUNDS] = "timing round",    [START_RECHECKING] = "verifying again",
    };
    const struct start_progress *const start = &result->start;
    struct remark remark = {""};
    /* A first call has no time to go by, but may be slow too. */
    if (!shows_slow_start(result) && !(result->phase == PHASE_VERIFYING && start->count > 0)) {
        SAY(&remark, "%s", phase_name(result->phase));
        return remark;
    }
    SAY(&remark, "%s", steps[start->step]);
    if (start->count > 0 && start->step != START_ROUNDS)
        SAY(&remark, " %s,", result->variants[start->done].variant.name);
    if (start->count > 0)
        SAY(&remark, " %zu of %zu", start->done + 1, start->count);
    return remark;
}

struct remark remark_on_progress(const struct case_result *result)
{
    struct remark remark = remark_on_step(result);
    if (shows_slow_start(result) && !isnan(result->start.left_ns))
        SAY(&remark, "; about %s to a result", time_left_text(result->start.left_ns).text);
    return remark;
}

struct remark remark_on_disturbance(const struct case_result *result)
{
    const struct cooling *const cooling = &result->cooling;
    struct remark remark = {""};
    if (result->conditions.disturbances)
        SAY(&remark, "D%s. ",
            remark_on_conditions(&result->conditions, result->window_ns).text + 1);
    if (result->first_disturbances)
        SAY(&remark, "Measured again, as a first try was disturbed (%s). ",
            remark_on_causes(result->first_disturbances).text);
    if (cooling->pauses > 0)
        SAY(&remark, "Paused %u time%s to cool, for %s. ", cooling->pauses, plural(cooling->pauses),
            units_duration((double)cooling->total_ns).text);
    if (cooling->gave_up)
        SAY(&remark, "It did not cool to %.0f C, so it ran hot.", result->rules.guard.resume_c);
    text_trim(remark.text);
    return remark;
}

struct remark remark_on_cooling(const struct case_result *result)
{
    struct remark remark = {""};
    SAY(&remark, "cooling from %.0f C to %.0f, %s at most", result->cooling.celsius,
        result->rules.guard.resume_c, time_left_text((double)result->cooling.left_ns).text);
    return remark;
}

struct quantity remark_on_roof(const struct roof *roof)
{
    if (roof->bound == BOUND_UNKNOWN || !isfinite(roof->share))
        return (struct quantity){"-"};
    return quantity_format("%3.0f%% %s", 100 * roof->share, roof_limit_name(roof));
}

struct quantity variant_label(const struct case_result *result, const struct variant_result *row)
{
    return quantity_format("%s%s",
                           row->variant.plugin.is_previous ? "your last build"
                                                           : row->variant.implementation->summary,
                           result_ran_unrounded(result, row) ? " (f32)" : "");
}

struct remark remark_on_margin(const struct case_result *result)
{
    struct remark remark = {""};
    for (size_t i = 0; i < result->row_count && !*remark.text; i++) {
        const struct variant_result *const row = &result->variants[i];
        const struct comparison *const versus = &row->versus[VERSUS_BASELINE];
        if (versus->exists && !isnan(versus->speedup.low) && !result_is_reference(result, row) &&
            versus->verdict == VERDICT_INCONCLUSIVE)
            SAY(&remark, "Inconclusive: %s-%s is neither all beyond %.0f%% nor all within it.",
                units_ratio(versus->speedup.low).text, units_ratio(versus->speedup.high).text,
                100 * PAIRED_MARGIN);
    }
    return remark;
}

bool case_uses_blas(const struct case_result *result)
{
    for (size_t row = 0; row < result->row_count; row++)
        if (result->variants[row].variant.implementation->provider->is_blas)
            return true;
    return false;
}

struct device_facts facts_without_blas(const struct device_facts *facts)
{
    struct device_facts rest = *facts;
    rest.blas[0] = rest.blas_core[0] = rest.weak_baseline[0] = '\0';
    return rest;
}

bool plan_uses_blas(const struct plan *plan)
{
    const size_t count = plan_count(plan);
    for (size_t i = 0; i < count; i++) {
        struct case_spec spec;
        struct case_result result;
        plan_case(plan, i, &spec);
        result_init(&result, &spec);
        if (case_uses_blas(&result))
            return true;
    }
    return false;
}
