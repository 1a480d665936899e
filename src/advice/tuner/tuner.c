#include "advice/tuner/tuner.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "advice/tuner/steps.h"
#include "base/array.h"
#include "base/text.h"
#include "workloads/catalog.h"

#define LEAST_STABILITY 0.8

/* A watch keeps only the newest, so that its memory has a bound. */
enum { MOST_STEPS = 65536, LEAST_CHECKS = 3 };

const char *const step_status_names[] = {"testing", "kept", "rolled_back", "failed"};

struct tuner_step tuner_step_to(const struct tuner *tuner, const char *knob,
                                const struct loraprof_settings *after)
{
    struct tuner_step step = {tuner->spec.workload,
                              tuner->spec.problem,
                              knob,
                              .before = tuner->tuning.settings,
                              .after = *after,
                              .gain = UNKNOWN_ESTIMATE,
                              .stability = NAN};
    const double so_far =
        tuner->search.has_kept ? (1 + tuner->tuning.gain) / (1 + tuner->search.first_gain) : 1;
    step.most_gain = isnan(tuner->observation.roof.share)
                         ? (double)NAN
                         : fmax(0, 1 / (tuner->observation.roof.share * so_far) - 1);
    for (const struct knob *each = tuner->rules.knobs; each->name; each++) {
        const size_t from = knob_get(each, &step.before), to = knob_get(each, after);
        if (from == to)
            continue;
        text_append(step.from, sizeof step.from, "%s%s=%s", *step.from ? " " : "", each->name,
                    each->format(from).text);
        text_append(step.to, sizeof step.to, "%s%s=%s", *step.to ? " " : "", each->name,
                    each->format(to).text);
    }
    return step;
}

void tuner_log(struct tuner *tuner, struct tuner_step step, enum step_status status,
               const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(step.outcome, sizeof step.outcome, format, arguments);
    va_end(arguments);
    step.status = status;
    if (tuner->log_count == MOST_STEPS) {
        tuner->log_count /= 2;
        tuner->forgotten += tuner->log_count;
        memcpy(tuner->log, tuner->log + tuner->log_count, tuner->log_count * sizeof step);
    }
    struct tuner_step *const log = array_make_room(tuner->log, tuner->log_count, sizeof step);
    if (!log) {
        error_format(&tuner->error, "no memory is left for the tuner's log");
        return;
    }
    tuner->log = log;
    tuner->log[tuner->log_count++] = step;
}

void tuner_store(struct tuner *tuner, const struct tuning *tuning)
{
    if (tunings_put(tuner->tunings, tuning, &tuner->error) && tuner->store)
        tuner->store(tuner->context, tuning);
}

struct estimate tuner_gain_of(const struct variant_result *row)
{
    const struct estimate speedup = row->versus[VERSUS_BASELINE].speedup;
    return (struct estimate){speedup.value - 1, speedup.low - 1, speedup.high - 1};
}

const struct tuning *tuner_kept(const struct tuner *tuner, size_t case_index)
{
    struct case_spec spec;
    plan_case(tuner->plan, case_index, &spec);
    const struct tuning wanted = tuning_for(spec.workload, &spec.problem, tuner->plan->lineup.isa);
    const struct tuning *const tuning = tunings_find(tuner->tunings, &wanted);
    return tuning && tuning->is_kept ? tuning : NULL;
}

static void open_case(struct tuner *tuner, size_t index, enum tuner_stage stage)
{
    struct case_spec *const spec = &tuner->spec;
    const enum loraprof_isa isa = tuner->plan->lineup.isa;
    plan_case(tuner->plan, index, spec);
    spec->variant_count = 0;
    spec->is_untuned = true;
    lineup_add(spec, "tuned", isa);
    tuner->tuning = tuning_for(spec->workload, &spec->problem, isa);
    if (tuner->rules.start)
        tuner->tuning.settings = *tuner->rules.start;
    tuner->origin = tuner->tuning.settings;

    const struct tuning *const stored = tunings_find(tuner->tunings, &tuner->tuning);
    if (stored)
        tuner->tuning = *stored;
    if (tuner->rules.is_fresh && stage == TUNER_OBSERVING)
        tuner->tuning.rejected_count = 0;
    tuner->case_index = index;
    tuner->stage = stage;
    tuner->skipped = tuner->trial_count = 0;
    tuner->search.has_kept = false;
    tuner->observation = (struct observation){.roof.share = NAN, .median_ns = NAN};
}

/* After the last case come the checks, round and round the cases that have kept settings. */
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
            tuner->is_due = i < count;
            open_case(tuner, i % count, TUNER_WATCHING);
            return;
        }
    }
}

static void go_on(struct tuner *tuner)
{
    if (tuner->trial_count > 0 || search_propose(tuner))
        tuner->stage = TUNER_TRYING;
    else if (tuner->tuning.is_kept)
        tuner->stage = TUNER_PROVING;
    else
        next_case(tuner);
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
    tuner->observation = knobs_observe(result, tuner->rules.cpus);
    search_begin(tuner);
    tuner->search.first_gain = tuner->tuning.is_kept ? tuner->tuning.gain : 0;
    go_on(tuner);
}

static bool is_step_of(const struct tuner_step *step, const struct tuning *tuning)
{
    const struct tuning own = tuning_for(step->workload, &step->problem, tuning->isa_cap);
    return tuning_is_for_same_case(&own, tuning);
}

const struct tuner_step *tuner_best_step(const struct tuner *tuner, const struct knob *knob)
{
    const struct tuner_step *best = NULL;
    for (size_t i = 0; i < tuner->log_count; i++) {
        const struct tuner_step *const step = &tuner->log[i];
        if (step->knob == knob->name && !isnan(step->gain.value) &&
            (!best || step->gain.value > best->gain.value) && is_step_of(step, &tuner->tuning))
            best = step;
    }
    return best;
}

static void mark_undone(struct tuner *tuner, const struct tuning *tuning, size_t from)
{
    for (size_t i = from; i < tuner->log_count; i++) {
        struct tuner_step *const step = &tuner->log[i];
        step->is_undone |= step->status == STEP_KEPT && is_step_of(step, tuning);
    }
}

static void give_up_settings(struct tuner *tuner, struct tuner_step step, enum step_status status,
                             const char *why)
{
    mark_undone(tuner, &tuner->tuning, 0);
    tuner->tuning = tuning_for(tuner->spec.workload, &tuner->spec.problem, tuner->tuning.isa_cap);
    tuner->tuning.settings = tuner->origin;
    tuner_log(tuner, step, status, "%s", why);
    tuner_store(tuner, &tuner->tuning);
}

/* The kept settings against those that tuning began from. A check that noise spoils counts for
 * nothing. */
static void check(struct tuner *tuner, const struct case_result *result)
{
    struct tuning *const tuning = &tuner->tuning;
    struct moments *const speedups = &tuner->speedups[tuner->case_index];
    const struct loraprof_settings kept = tuning->settings;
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
        give_up_settings(tuner, step, STEP_FAILED, result->variants[1].error.message);
    } else if (step.gain.high < fmin(PAIRED_MARGIN, tuner->rules.min_gain)) {
        give_up_settings(tuner, step, STEP_ROLLED_BACK, "the gain is gone");
    } else if (speedups->count >= LEAST_CHECKS && step.stability < LEAST_STABILITY) {
        give_up_settings(tuner, step, STEP_ROLLED_BACK, "the gain is not stable");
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
    if (tuner->is_void) {
        tuner->is_void = false;
    } else if (tuner->stage == TUNER_OBSERVING) {
        observe(tuner, result);
    } else if (tuner->stage == TUNER_TRYING) {
        search_judge(tuner, result);
        go_on(tuner);
    } else {
        check(tuner, result);
        next_case(tuner);
    }
    if (*tuner->error.message)
        tuner->stage = TUNER_DONE;
}

static void add_variant(struct case_spec *spec, const struct loraprof_settings *settings,
                        const char *name)
{
    struct variant *const variant = &spec->variants[spec->variant_count++];
    *variant = (struct variant){spec->variants[0].implementation, *settings, .is_subject = true};
    text_copy(variant->name, sizeof variant->name, name);
}

/* Each trial has a seed of its own, and so new operands and a new order. */
static void give_case(void *context, size_t index, struct case_spec *spec)
{
    struct tuner *const tuner = context;
    *spec = tuner->spec;
    spec->problem.seed += index;
    spec->variant_count = 0;
    spec->rules.skips_roofline = tuner->stage != TUNER_OBSERVING;
    tuner->is_void = false;
    if (tuner->stage == TUNER_PROVING || tuner->stage == TUNER_WATCHING)
        add_variant(spec, &tuner->origin, "default");
    add_variant(spec, &tuner->tuning.settings, "current");
    for (size_t i = 0; i < tuner->trial_count; i++)
        add_variant(spec, &tuner->trials[i].after, tuner->trials[i].to);
    if (tuner->stage == TUNER_WATCHING && !tuner->is_due)
        spec->rules.delay_ns = tuner->rules.watch_ns;
}

/* An estimate until the end: a case for each knob that is left. */
static size_t count_cases(const void *context)
{
    const struct tuner *const tuner = context;
    size_t knobs = 0;
    while (tuner->rules.knobs[knobs].name)
        knobs++;
    if (tuner->stage == TUNER_DONE || tuner->stage == TUNER_WATCHING)
        return tuner->taken + (tuner->stage == TUNER_WATCHING);
    const size_t turn = tuner->stage == TUNER_OBSERVING ? 0 : tuner->search.turn;
    return tuner->taken + 1 + knobs - turn +
           (plan_count(tuner->plan) - 1 - tuner->case_index) * (1 + knobs);
}

bool tuner_start(struct tuner *tuner, struct agenda *agenda, struct error *error)
{
    const struct plan *const plan = tuner->plan;
    if (plan->device != DEVICE_CPU)
        return FAIL(error, "the tuner has knobs only for the CPU's kernels: drop --device");
    for (size_t i = 0; i < plan->axes[AXIS_WORKLOAD].count; i++) {
        struct case_spec spec = {.workload =
                                     catalog_at(DEVICE_CPU, plan->axes[AXIS_WORKLOAD].values[i])};
        if (!lineup_add(&spec, "tuned", plan->lineup.isa))
            return FAIL(error, "%s has no kernel to tune: choose another --workload",
                        spec.workload->name);
    }
    tuner->speedups = error_calloc(plan_count(plan) * sizeof *tuner->speedups, error);
    open_case(tuner, 0, TUNER_OBSERVING);
    *agenda = (struct agenda){tuner, count_cases, give_case, take_result};
    return tuner->speedups;
}

void tuner_free(struct tuner *tuner)
{
    free(tuner->speedups);
    free(tuner->log);
    tuner->speedups = NULL;
    tuner->log = NULL;
    tuner->log_count = 0;
}

bool tuner_veto(struct tuner *tuner)
{
    if (tuner->stage != TUNER_TRYING || tuner->is_void)
        return false;
    for (size_t i = 0; i < tuner->trial_count; i++) {
        tuner_reject(&tuner->tuning, &tuner->trials[i]);
        tuner_log(tuner, tuner->trials[i], STEP_ROLLED_BACK, "vetoed");
    }
    tuner_store(tuner, &tuner->tuning);
    tuner->trial_count = 0;
    tuner->is_void = true;
    go_on(tuner);
    return true;
}

void tuner_watch(struct tuner *tuner, int64_t watch_ns)
{
    tuner->rules.watch_ns = watch_ns;
    if (tuner->stage == TUNER_WATCHING && watch_ns == 0) {
        tuner->stage = TUNER_DONE;
        tuner->is_void = true;
    } else if (tuner->stage == TUNER_DONE && watch_ns > 0 && !*tuner->error.message) {
        tuner->case_index = plan_count(tuner->plan) - 1;
        next_case(tuner);
        tuner->is_due = true;
    }
}

static bool are_same(const struct tuner *tuner, const struct loraprof_settings *a,
                     const struct loraprof_settings *b)
{
    for (const struct knob *knob = tuner->rules.knobs; knob->name; knob++)
        if (knob_get(knob, a) != knob_get(knob, b))
            return false;
    return true;
}

bool tuner_undo(struct tuner *tuner, size_t step)
{
    if (step >= tuner->log_count || tuner->log[step].status != STEP_KEPT ||
        tuner->log[step].is_undone)
        return false;
    const struct tuner_step kept = tuner->log[step];
    struct tuning tuning = tuning_for(kept.workload, &kept.problem, tuner->plan->lineup.isa);
    tuning.settings = kept.before;
    tuning.is_kept = !are_same(tuner, &kept.before, &tuner->origin);
    tuner_reject(&tuning, &kept);
    mark_undone(tuner, &tuning, tuning.is_kept ? step : 0);
    tuner_log(tuner, kept, STEP_ROLLED_BACK, "undone");
    tuner_store(tuner, &tuning);
    if (tuner->stage == TUNER_DONE || !tuning_is_for_same_case(&tuning, &tuner->tuning))
        return true;

    /* The search stops here, or it would find its way back. */
    tuner->tuning = tuning;
    tuner->speedups[tuner->case_index] = (struct moments){0};
    tuner->is_void = true;
    next_case(tuner);
    return true;
}
