#include "features/tune/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"

/* --watch can run for ever, so the older half of the log is dropped at this length. */
enum { MOST_STEPS = 65536 };

const char *const step_status_names[] = {"testing", "kept", "rolled_back", "failed"};

struct tuner_step tuner_step_to(const struct tuner *tuner, const char *knob,
                                const struct tunables *after)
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
    const double left = (1 + tuner->observation.most_gain) / so_far - 1;
    step.most_gain = left < 0 ? 0 : left;
    for (const struct knob *each = tuner->rules.knobs; each->name; each++) {
        const size_t from = knob_get(each, &step.before), to = knob_get(each, after);
        if (from == to)
            continue;
        text_append(step.from, sizeof step.from, "%s%s=%s", *step.from ? " " : "", each->name,
                    knob_format(each, from).text);
        text_append(step.to, sizeof step.to, "%s%s=%s", *step.to ? " " : "", each->name,
                    knob_format(each, to).text);
    }
    return step;
}

bool tuner_step_lists_knobs(const struct tuner_step *step)
{
    return strchr(step->to, '=');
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
        tuner->dropped_steps += tuner->log_count;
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

const struct tuner_step *tuner_last_step(const struct tuner *tuner, const struct knob *knob,
                                         size_t value)
{
    for (size_t i = tuner->log_count; i-- > 0;) {
        const struct tuner_step *const step = &tuner->log[i];
        if (step->knob == knob->name && knob_get(knob, &step->after) == value &&
            is_step_of(step, &tuner->tuning))
            return step;
    }
    return NULL;
}

double tuner_last_stability(const struct tuner *tuner)
{
    for (size_t i = tuner->log_count; i-- > 0;)
        if (!isnan(tuner->log[i].stability) && is_step_of(&tuner->log[i], &tuner->tuning))
            return tuner->log[i].stability;
    return NAN;
}

void tuner_mark_undone(struct tuner *tuner, const struct tuning *tuning, size_t from)
{
    for (size_t i = from; i < tuner->log_count; i++) {
        struct tuner_step *const step = &tuner->log[i];
        step->is_undone |= step->status == STEP_KEPT && is_step_of(step, tuning);
    }
}
