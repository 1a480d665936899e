#include "features/tune/search.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "features/tune/log.h"
#include "report/wording.h"

enum { WINS_NEEDED = 2, MOST_PASSES = 4 };

/* A gain whose whole interval is over this is real, if small. */
#define LEAST_REAL_GAIN 0.01

static struct quantity name_change(const char *knob, const char *value)
{
    return quantity_format("%s=%s", knob, value);
}

/* Its index in the list, or the length of the list if it is absent. */
static size_t index_of(const struct tuning *tuning, struct quantity name)
{
    size_t index = 0;
    while (index < tuning->rejected_count && strcmp(tuning->rejected[index], name.text) != 0)
        index++;
    return index;
}

static bool rejections_contain(const struct tuning *tuning, const struct tuner_step *step)
{
    return index_of(tuning, name_change(step->knob, step->to)) < tuning->rejected_count;
}

/* Records that the change gained nothing. This lasts until the settings change. */
static void rejections_add(struct tuning *tuning, const struct tuner_step *step)
{
    if (tuning->rejected_count < MAX_REJECTED && !rejections_contain(tuning, step))
        text_copy(tuning->rejected[tuning->rejected_count++], CHANGE_NAME_SIZE,
                  name_change(step->knob, step->to).text);
}

/* Vetoes come first in the list. In a full list, a new one replaces the last rejection. */
static void add_veto(struct tuning *tuning, struct quantity name)
{
    const size_t index = size_min(index_of(tuning, name), MAX_REJECTED - 1);
    if (index < tuning->vetoed_count)
        return;
    tuning->rejected_count = size_max(tuning->rejected_count, index + 1);
    memmove(tuning->rejected[index], tuning->rejected[tuning->vetoed_count], CHANGE_NAME_SIZE);
    text_copy(tuning->rejected[tuning->vetoed_count++], CHANGE_NAME_SIZE, name.text);
}

void rejections_veto(struct tuning *tuning, const struct tuner_step *step, const struct knob *knobs)
{
    for (const struct knob *knob = knobs; knob->name; knob++) {
        const size_t value = knob_get(knob, &step->after);
        if (value != knob_get(knob, &step->before))
            add_veto(tuning, name_change(knob->name, knob_format(knob, value).text));
    }
}

static bool rejections_have_veto_on(const struct tuning *tuning, const struct tuner_step *step,
                                    const struct knob *knobs)
{
    for (const struct knob *knob = knobs; knob->name; knob++) {
        const size_t value = knob_get(knob, &step->after);
        if (value != knob_get(knob, &step->before) &&
            index_of(tuning, name_change(knob->name, knob_format(knob, value).text)) <
                tuning->vetoed_count)
            return true;
    }
    return false;
}

void rejections_expire(struct tuning *tuning)
{
    tuning->rejected_count = tuning->vetoed_count;
}

/* The settings have changed, so the small gains over the old ones no longer hold. */
static void reset_small_gains(struct tuner *tuner)
{
    tuner->search.combined = tuner->tuning.settings;
    tuner->search.small_gains = 0;
    tuner->search.has_combined = tuner->search.has_widened = false;
}

/* The knobs that ease the case's roofline limit are tried first. */
void search_begin(struct tuner *tuner)
{
    size_t count = 0;
    tuner->search = (struct search){.passes = 1};
    for (int wanted = 1; wanted >= 0; wanted--)
        for (const struct knob *knob = tuner->rules.knobs; knob->name; knob++)
            if ((knob->helps == BOUND_UNKNOWN || knob->helps == tuner->observation.roof.bound) ==
                wanted)
                tuner->search.order[count++] = knob;
    reset_small_gains(tuner);
}

/* A value that crashed, hung or gave a wrong result is tried only once in a search. */
static bool failed_in_earlier_pass(const struct tuner *tuner, const struct knob *knob, size_t value)
{
    const struct tuner_step *const last = tuner_last_step(tuner, knob, value);
    return tuner->search.passes > 1 && last && last->status == STEP_FAILED;
}

static void propose_values(struct tuner *tuner, const struct knob *knob)
{
    const struct tunables *const now = &tuner->tuning.settings;
    for (size_t i = 0; i < knob->value_count; i++) {
        const size_t value = knob->values[i];
        if (value == knob_get(knob, now) || failed_in_earlier_pass(tuner, knob, value) ||
            !knob_is_worth_trying(knob, (struct knob_change){&tuner->spec, now, value}))
            continue;
        struct tunables after = *now;
        knob_set(knob, &after, value);
        struct tuner_step step = tuner_step_to(tuner, knob->name, &after);
        text_copy(step.from, sizeof step.from, knob_format(knob, knob_get(knob, now)).text);
        text_copy(step.to, sizeof step.to, knob_format(knob, value).text);
        step.reason = knob->reason;
        step.risk = knob->risk;
        if (!rejections_contain(&tuner->tuning, &step))
            tuner->trials[tuner->trial_count++] = step;
        else if (tuner->search.passes == 1)
            tuner->skipped++;
    }
    tuner->has_skipped |= tuner->skipped > 0;
}

static void propose_combination(struct tuner *tuner)
{
    struct tuner_step step = tuner_step_to(tuner, "combined", &tuner->search.combined);
    step.reason = "each is a real gain, but too small alone";
    step.risk = "medium: knobs may work against each other";
    tuner->search.has_combined = true;
    if (!rejections_contain(&tuner->tuning, &step))
        tuner->trials[tuner->trial_count++] = step;
}

/* Wide vectors need a large tile, and a large tile needs wide vectors, so try both at once. */
static void propose_widest(struct tuner *tuner)
{
    const struct tunables widest = knobs_widest(&tuner->spec, &tuner->search.combined);
    struct tuner_step step = tuner_step_to(tuner, "combined", &widest);
    step.reason = "wide vectors, their tile and their prefetching may pay only together";
    step.risk = "medium: sums round in another order";
    tuner->search.has_combined = tuner->search.has_widened = true;
    if (knobs_differing(tuner->rules.knobs, &widest, &step.before) > 1 &&
        !rejections_contain(&tuner->tuning, &step) &&
        !rejections_have_veto_on(&tuner->tuning, &step, tuner->rules.knobs))
        tuner->trials[tuner->trial_count++] = step;
}

/* Knobs interact, so a pass that kept a change is followed by another. */
bool search_propose(struct tuner *tuner)
{
    struct search *const search = &tuner->search;
    tuner->trial_count = tuner->wins = 0;
    while (tuner->trial_count == 0) {
        if (search->order[search->next_knob]) {
            propose_values(tuner, search->order[search->next_knob++]);
        } else if (search->has_kept_in_pass && search->passes < MOST_PASSES) {
            search->passes++;
            search->next_knob = 0;
            search->has_kept_in_pass = false;
            reset_small_gains(tuner);
        } else if (search->small_gains > 1 && !search->has_combined) {
            propose_combination(tuner);
        } else if (!search->has_widened) {
            propose_widest(tuner);
        } else {
            return false;
        }
    }
    return true;
}

static void keep(struct tuner *tuner, const struct tuner_step *step)
{
    struct tuning *const tuning = &tuner->tuning;
    tuning->gain = (tuning->is_kept ? 1 + tuning->gain : 1) * (1 + step->gain.value) - 1;
    tuning->settings = step->after;
    tuning->is_kept = tuner->search.has_kept = tuner->search.has_kept_in_pass = true;
    rejections_expire(tuning);
    reset_small_gains(tuner);
    tuner_log(tuner, *step, STEP_KEPT, "proved in two trials");
}

static void roll_back(struct tuner *tuner, const struct tuner_step *step, bool is_best)
{
    const struct estimate gain = step->gain;
    if (is_best && gain.low > LEAST_REAL_GAIN && !tuner->search.has_combined) {
        const struct knob *const knob = tuner->search.order[tuner->search.next_knob - 1];
        knob_set(knob, &tuner->search.combined, knob_get(knob, &step->after));
        tuner->search.small_gains++;
        tuner_log(tuner, *step, STEP_ROLLED_BACK, "real, but too small");
    } else if (!is_best && gain.low > LEAST_REAL_GAIN) {
        tuner_log(tuner, *step, STEP_ROLLED_BACK, "another value did better");
    } else if (gain.high < tuner->rules.min_gain) {
        /* Remember only a clear loss: a later run may have a lower --min-gain. */
        if (gain.high < PAIRED_MARGIN)
            rejections_add(&tuner->tuning, step);
        tuner_log(tuner, *step, STEP_ROLLED_BACK, "%s",
                  gain.high < 0 ? "slower" : "under the minimum");
    } else {
        tuner_log(tuner, *step, STEP_ROLLED_BACK, "too noisy to tell");
    }
}

/* Returns the one with the greatest gain, or NULL if all failed. */
static const struct tuner_step *read_gains(struct tuner *tuner, const struct case_result *result)
{
    const struct tuner_step *best = NULL;
    for (size_t i = 0; i < tuner->trial_count; i++) {
        struct tuner_step *const step = &tuner->trials[i];
        const struct variant_result *const row = &result->variants[1 + i];
        step->gain = tuner_gain_of(row);
        if (isnan(step->gain.value))
            tuner_log(tuner, *step, STEP_FAILED, "%s",
                      (row->failed ? row : result->variants)->error.message);
        else if (!best || step->gain.value > best->gain.value)
            best = step;
    }
    return best;
}

void search_judge(struct tuner *tuner, const struct case_result *result)
{
    const struct tuner_step *const best = read_gains(tuner, result);
    for (size_t i = 0; i < tuner->trial_count; i++)
        if (&tuner->trials[i] != best && !isnan(tuner->trials[i].gain.value))
            roll_back(tuner, &tuner->trials[i], false);

    /* Several values share the rounds of one case, so a promising one is retried alone. */
    const bool has_won = best && best->gain.low > tuner->rules.min_gain;
    const bool is_promising =
        best && tuner->trial_count > 1 && best->gain.value > tuner->rules.min_gain;
    tuner->wins += has_won;
    tuner->trial_count = 0;
    if (has_won && tuner->wins == WINS_NEEDED)
        keep(tuner, best);
    else if (has_won || is_promising)
        memmove(&tuner->trials[tuner->trial_count++], best, sizeof *best);
    else if (best)
        roll_back(tuner, best, true);
    tuner_store(tuner, &tuner->tuning);
}
