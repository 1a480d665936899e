#include "features/tune/tuner.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "features/tune/log.h"
#include "features/tune/search.h"
#include "workloads/catalog.h"

#define LEAST_STABILITY 0.8
enum { LEAST_CHECKS = 3 };

const struct tuning *tuner_kept(const struct tuner *tuner, size_t case_index)
{
    struct case_spec spec;
    plan_case(tuner->plan, case_index, &spec);
    const struct tuning wanted =
        tuning_for(spec.workload, &spec.problem, tuner->plan->selection.isa);
    const struct tuning *const tuning = tunings_find(tuner->tunings, &wanted);
    return tuning && tuning->is_kept ? tuning : NULL;
}

static bool add_subject(const struct tuner *tuner, struct case_spec *spec)
{
    return tuner->plugin.source.path ? case_add_plugin(spec, tuner->plugin.source)
                                     : case_add_named(spec, "tuned", tuner->plan->selection.isa);
}

static void open_case(struct tuner *tuner, size_t index, enum tuner_stage stage)
{
    struct case_spec *const spec = &tuner->spec;
    const enum loraprof_isa isa = tuner->plan->selection.isa;
    plan_case(tuner->plan, index, spec);
    spec->variant_count = 0;
    spec->is_untuned = true;
    add_subject(tuner, spec);
    tuner->tuning = tuning_for(spec->workload, &spec->problem, isa);
    if (tuner->rules.start)
        tuner->tuning.settings = *tuner->rules.start;
    tuner->origin = tuner->tuning.settings;

    const struct tuning *const stored = tunings_find(tuner->tunings, &tuner->tuning);
    if (stored)
        tuner->tuning = *stored;
    if (tuner->rules.is_fresh && stage == TUNER_OBSERVING)
        tuner->tuning.rejected_count = tuner->tuning.vetoed_count = 0;
    tuner->case_index = index;
    tuner->stage = stage;
    tuner->skipped = tuner->trial_count = 0;
    tuner->search.has_kept = false;
    tuner->observation =
        (struct observation){.roof.share = NAN, .median_ns = NAN, .most_gain = NAN};
}

/* After the last case, --watch cycles through the cases that have kept settings. */
static void next_case(struct tuner *tuner)
{
    const size_t count = plan_count(tuner->plan), next = tuner->case_index + 1;
    if (tuner->stage != TUNER_WATCHING && next < count) {
        open_case(tuner, next, TUNER_OBSERVING);
        return;
    }
    tuner->stage = TUNER_DONE;
    for (size_t i = next; tuner->rules.watch_ns > 0 && i < next + count; i++) {
        if (tuner_kept(tuner, i % count)) {
            tuner->skips_delay = i < count;
            open_case(tuner, i % count, TUNER_WATCHING);
            return;
        }
    }
}

static void advance(struct tuner *tuner)
{
    if (tuner->trial_count > 0 || search_propose(tuner))
        tuner->stage = TUNER_TRYING;
    else if (tuner->tuning.is_kept)
        tuner->stage = TUNER_PROVING;
    else
        next_case(tuner);
}

static double shortfall(double share, double target)
{
    return share < target ? 1 - share / target : 0;
}

struct observation observation_of(const struct case_result *result, size_t cpus)
{
    const struct variant_result *const row = &result->variants[0];
    struct observation seen = {
        .roof = row->roof, .median_ns = row->ns.median, .most_gain = 1 / row->roof.share - 1};
    const bool is_memory = row->roof.bound == BOUND_MEMORY;
    struct opportunity *const roof =
        &seen.opportunities[is_memory ? OPPORTUNITY_BANDWIDTH : OPPORTUNITY_ARITHMETIC];
    roof->severity = shortfall(row->roof.share, is_memory ? 0.5 : 0.3);
    if (roof->severity > 0)
        text_format(roof->text, sizeof roof->text, "It reaches %.0f%% of the %s limit.",
                    100 * row->roof.share, roof_limit_name(&row->roof));

    struct opportunity *const cores = &seen.opportunities[OPPORTUNITY_CORES];
    if (result->workload->device == DEVICE_CPU)
        cores->severity = shortfall((double)result->problem.threads / (double)cpus, 0.6);
    if (cores->severity > 0)
        text_format(
            cores->text, sizeof cores->text,
            "It uses %zu of %zu CPUs. `loraprof run --threads %zu,%zu` shows what more would give.",
            result->problem.threads, cpus, result->problem.threads, cpus);
    return seen;
}

const char *opportunity_severity_name(const struct opportunity *opportunity)
{
    if (opportunity->severity > 2.0 / 3)
        return "high";
    return opportunity->severity > 1.0 / 3 ? "medium" : "low";
}

static bool learn_knobs(struct tuner *tuner, const struct plugin_knobs *declared)
{
    tuner->plugin.declared = *declared;
    knobs_of_plugin(&tuner->plugin.declared, tuner->plugin.knobs);
    return declared->count > 0 ||
           FAIL(&tuner->error, "%.200s declares no knobs: add %s, as `loraprof new-plugin` shows",
                tuner_plugin_name(tuner).text,
                plugin_is_python(tuner->plugin.source.path) ? "KNOBS" : "loraprof_plugin_knobs");
}

static void observe(struct tuner *tuner, const struct case_result *result)
{
    if (result->variants[0].failed && tuner->tuning.is_kept) {
        tuner->stage = TUNER_PROVING;
        return;
    }
    if (result->variants[0].failed) {
        tuner_log(tuner, tuner_step_to(tuner, "all", &tuner->tuning.settings), STEP_FAILED, "%s",
                  result->variants[0].error.message);
        next_case(tuner);
        return;
    }
    if (tuner->plugin.source.path && !learn_knobs(tuner, &result->knobs))
        return;
    tuner->observation = observation_of(result, tuner->rules.cpus);
    search_begin(tuner);
    tuner->search.first_gain = tuner->tuning.is_kept ? tuner->tuning.gain : 0;
    advance(tuner);
}

static void restore_defaults(struct tuner *tuner, struct tuner_step step, enum step_status status,
                             const char *why)
{
    tuner_mark_undone(tuner, &tuner->tuning, 0);
    tuner->tuning.is_kept = false;
    tuner->tuning.gain = NAN;
    rejections_expire(&tuner->tuning);
    tuner->tuning.settings = tuner->origin;
    tuner_log(tuner, step, status, "%s", why);
    tuner_store(tuner, &tuner->tuning);
}

/* Restores the defaults unless the kept settings still beat them, or the check is too noisy. */
static void recheck_judge(struct tuner *tuner, const struct case_result *result)
{
    struct tuning *const tuning = &tuner->tuning;
    struct moments *const speedups = &tuner->speedups[tuner->case_index];
    const struct tunables kept = tuning->settings;
    tuning->settings = tuner->origin;
    struct tuner_step step = tuner_step_to(tuner, "all", &kept);
    tuning->settings = kept;
    step.most_gain = NAN;
    step.gain = tuner_gain_of(&result->variants[1]);
    if (step.gain.low > 0)
        moments_add(speedups, 1 + step.gain.value);
    step.stability = 1 - moments_cv(speedups);

    if (result->variants[0].failed) {
        tuner_log(tuner, step, STEP_FAILED, "%s", result->variants[0].error.message);
    } else if (result->variants[1].failed) {
        restore_defaults(tuner, step, STEP_FAILED, result->variants[1].error.message);
    } else if (step.gain.high < fmin(PAIRED_MARGIN, tuner->rules.min_gain)) {
        restore_defaults(tuner, step, STEP_ROLLED_BACK, "the gain is gone");
    } else if (speedups->count >= LEAST_CHECKS && step.stability < LEAST_STABILITY) {
        restore_defaults(tuner, step, STEP_ROLLED_BACK, "the gain is not stable");
    } else if (step.gain.low > 0) {
        tuning->gain = speedups->mean - 1;
        tuner_log(tuner, step, STEP_KEPT, "faster than the defaults");
        tuner_store(tuner, tuning);
    } else {
        tuner_log(tuner, step, STEP_KEPT, "this check was too noisy to tell");
    }
}

static void take_result(void *context, const struct case_result *result)
{
    struct tuner *const tuner = context;
    tuner->taken++;
    if (tuner->discards_result) {
        tuner->discards_result = false;
    } else if (tuner->stage == TUNER_OBSERVING) {
        observe(tuner, result);
    } else if (tuner->stage == TUNER_TRYING) {
        search_judge(tuner, result);
        advance(tuner);
    } else {
        recheck_judge(tuner, result);
        next_case(tuner);
    }
    if (*tuner->error.message)
        tuner->stage = TUNER_DONE;
}

static void add_variant(struct case_spec *spec, const struct tunables *settings, const char *name)
{
    struct variant *const variant = &spec->variants[spec->variant_count++];
    *variant =
        (struct variant){spec->variants[0].implementation,   .settings = settings->cpu,
                         .gpu_knobs = settings->gpu,         .plugin = spec->variants[0].plugin,
                         .plugin_choices = settings->plugin, .is_subject = true};
    text_copy(variant->name, sizeof variant->name, name);
}

/* Each trial has its own seed, so it gets new operands and a new order of variants. */
static void give_case(void *context, size_t index, struct case_spec *spec)
{
    struct tuner *const tuner = context;
    *spec = tuner->spec;
    spec->problem.seed += index;
    spec->variant_count = 0;
    spec->rules.skips_roofline = tuner->stage != TUNER_OBSERVING;
    tuner->discards_result = false;
    if (tuner->stage == TUNER_PROVING || tuner->stage == TUNER_WATCHING)
        add_variant(spec, &tuner->origin, "default");
    add_variant(spec, &tuner->tuning.settings, "current");
    for (size_t i = 0; i < tuner->trial_count; i++)
        add_variant(spec, &tuner->trials[i].after, tuner->trials[i].to);
    if (tuner->stage == TUNER_WATCHING && !tuner->skips_delay)
        spec->rules.delay_ns = tuner->rules.watch_ns;
}

/* An estimate until the search ends: one case for each knob that is left. */
static size_t count_cases(const void *context)
{
    const struct tuner *const tuner = context;
    size_t knobs = 0;
    while (tuner->rules.knobs[knobs].name)
        knobs++;
    if (tuner->stage == TUNER_DONE || tuner->stage == TUNER_WATCHING)
        return tuner->taken + (tuner->stage == TUNER_WATCHING);
    const size_t next_knob = tuner->stage == TUNER_OBSERVING ? 0 : tuner->search.next_knob;
    return tuner->taken + 1 + knobs - next_knob +
           (plan_count(tuner->plan) - 1 - tuner->case_index) * (1 + knobs);
}

bool tuner_start(struct tuner *tuner, struct case_source *cases, struct error *error)
{
    const struct plan *const plan = tuner->plan;
    if (plan->selection.plugin_count > 0) {
        tuner->plugin.source.path = plan->selection.plugins[0];
        tuner->rules.knobs = tuner->plugin.knobs;
        tuner->tunings = &tuner->plugin.tunings;
        tuner->store = NULL;
    }
    if (plan->selection.plugin_count > 1)
        return FAIL(error, "plugins are tuned one at a time: give --plugin only one file");
    for (size_t i = 0; i < plan->axes[AXIS_WORKLOAD].count; i++) {
        struct case_spec spec = {.workload =
                                     catalog_at(plan->device, plan->axes[AXIS_WORKLOAD].values[i])};
        if (!add_subject(tuner, &spec))
            return FAIL(error, "%s has no %s to tune: choose another --workload",
                        spec.workload->name, tuner->plugin.source.path ? "plugins" : "kernel");
    }
    tuner->speedups = error_calloc(plan_count(plan) * sizeof *tuner->speedups, error);
    open_case(tuner, 0, TUNER_OBSERVING);
    *cases = (struct case_source){tuner, count_cases, give_case, take_result};
    return tuner->speedups;
}

void tuner_free(struct tuner *tuner)
{
    tunings_free(&tuner->plugin.tunings);
    free(tuner->speedups);
    free(tuner->log);
    tuner->speedups = NULL;
    tuner->log = NULL;
    tuner->log_count = 0;
}

struct remark tuner_plugin_name(const struct tuner *tuner)
{
    struct remark name = {""};
    SAY(&name, "%.100s", tuner->plugin.source.path ? basename(tuner->plugin.source.path) : "");
    text_sanitize(name.text);
    return name;
}

bool tuner_veto(struct tuner *tuner)
{
    if (tuner->stage != TUNER_TRYING || tuner->discards_result)
        return false;
    for (size_t i = 0; i < tuner->trial_count; i++) {
        rejections_veto(&tuner->tuning, &tuner->trials[i], tuner->rules.knobs);
        tuner_log(tuner, tuner->trials[i], STEP_ROLLED_BACK, "vetoed");
    }
    tuner_store(tuner, &tuner->tuning);
    tuner->trial_count = 0;
    tuner->discards_result = true;
    advance(tuner);
    return true;
}

void tuner_watch(struct tuner *tuner, int64_t watch_ns)
{
    tuner->rules.watch_ns = watch_ns;
    if (tuner->stage == TUNER_WATCHING && watch_ns == 0) {
        tuner->stage = TUNER_DONE;
        tuner->discards_result = true;
    } else if (tuner->stage == TUNER_DONE && watch_ns > 0 && !*tuner->error.message) {
        tuner->case_index = plan_count(tuner->plan) - 1;
        next_case(tuner);
        tuner->skips_delay = true;
    }
}

bool tuner_undo(struct tuner *tuner, size_t step)
{
    if (step >= tuner->log_count || tuner->log[step].status != STEP_KEPT ||
        tuner->log[step].is_undone)
        return false;
    const struct tuner_step kept = tuner->log[step];
    struct tuning tuning = tuning_for(kept.workload, &kept.problem, tuner->plan->selection.isa);
    const struct tuning *const stored = tunings_find(tuner->tunings, &tuning);
    if (stored)
        tuning = *stored;
    tuning.gain = NAN;
    tuning.settings = kept.before;
    tuning.is_kept = knobs_differing(tuner->rules.knobs, &kept.before, &tuner->origin) > 0;
    rejections_expire(&tuning);
    rejections_veto(&tuning, &kept, tuner->rules.knobs);
    tuner_mark_undone(tuner, &tuning, tuning.is_kept ? step : 0);
    tuner_log(tuner, kept, STEP_ROLLED_BACK, "undone");
    tuner_store(tuner, &tuning);
    if (tuner->stage == TUNER_DONE || !tuning_is_for_same_case(&tuning, &tuner->tuning))
        return true;

    /* Stop searching this case, or the search would redo the change. */
    tuner->tuning = tuning;
    tuner->speedups[tuner->case_index] = (struct moments){0};
    tuner->discards_result = true;
    next_case(tuner);
    return true;
}
