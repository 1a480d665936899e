/* What the tuner is doing, and what it has found, in plain sentences. */
#include "features/tune/report.h"
#include "tui/views/tune/tune.h"

static void say_trial(const struct tuner *tuner, struct remark *remark)
{
    const struct tuner_step *const step = &tuner->trials[0];
    if (tuner_step_lists_knobs(step))
        SAY(remark, "Trying several changes together.");
    else if (tuner->wins > 0)
        SAY(remark, "Timing %s %s a second time, to be sure of its gain.", step->knob, step->to);
    else
        SAY(remark, "Trying other values of %s, to see if one is %g%% faster.", step->knob,
            100 * tuner->rules.min_gain);
}

static struct remark say_doing(const struct tune_state *tune)
{
    const struct tuner *const tuner = &tune->tuner;
    const size_t count = plan_count(tuner->plan);
    struct remark remark = {""};
    if (tuner->stage == TUNER_DONE)
        return remark;
    if (!tune->is_on && tuner->taken > 0) {
        SAY(&remark, "Stopped. Press s to go on.");
    } else if (!tune->is_on) {
        SAY(&remark, "Press s to tune %s. That looks for faster settings of %s.",
            count > 1 ? quantity_format("these %zu cases", count).text : "this case",
            tuner->plugin.source.path ? tuner_plugin_name(tuner).text : "loraprof's own kernels");
    } else {
        if (count > 1)
            SAY(&remark, "Case %zu of %zu. ", tuner->case_index + 1, count);
        if (tuner->stage == TUNER_OBSERVING)
            SAY(&remark, "Timing the case as it is, to see how much faster it could be.");
        else if (tuner->stage == TUNER_TRYING)
            say_trial(tuner, &remark);
        else
            SAY(&remark, "Checking that the kept settings still beat the defaults.");
    }
    return remark;
}

static void say_kept(const struct tuner *tuner, const struct tuning *kept, struct remark *remark)
{
    SAY(remark, "Settings are kept for this case:");
    const char *comma = "";
    for (const struct knob *knob = tuner->rules.knobs; knob->name; knob++) {
        const size_t value = knob_get(knob, &kept->settings);
        if (value != knob_get(knob, &tuner->origin)) {
            SAY(remark, "%s %s %s", comma, knob->name, knob_format(knob, value).text);
            comma = ",";
        }
    }
    if (!isnan(kept->gain))
        SAY(remark, ", which is %s faster than the defaults", units_percent(kept->gain).text);
    SAY(remark, ".");
}

static size_t count_kept(const struct tuner *tuner)
{
    size_t kept = 0;
    for (size_t i = 0; i < plan_count(tuner->plan); i++)
        kept += tuner_kept(tuner, i) != NULL;
    return kept;
}

static struct remark say_found(const struct tuner *tuner)
{
    const size_t count = plan_count(tuner->plan);
    const bool is_done = tuner->stage == TUNER_DONE;
    const size_t kept = count_kept(tuner);
    struct remark remark = {""};
    if (kept > 0 && count == 1)
        say_kept(tuner, tuner_kept(tuner, 0), &remark);
    else if (kept > 0)
        SAY(&remark, "Faster settings are kept for %zu of the %zu cases.", kept, count);
    else if (is_done && !*tuner->error.message)
        SAY(&remark, "The defaults stay. No change is kept: it takes a sure gain of %g%%, twice.",
            100 * tuner->rules.min_gain);
    else if (tuner->log_count > 0)
        SAY(&remark, "No faster setting is kept so far.");
    return remark;
}

/* What to know, or to do, once the search is over. */
static struct remark say_next(const struct tuner *tuner)
{
    size_t unclear = 0, failed = 0;
    for (size_t i = 0; i < tuner->log_count; i++) {
        const struct tuner_step *const step = &tuner->log[i];
        unclear += step->reason && step->status == STEP_ROLLED_BACK && !isnan(step->gain.low) &&
                   estimate_may_be(step->gain, tuner->rules.min_gain);
        failed += step->status == STEP_FAILED;
    }
    struct remark remark = {""};
    if (failed > 0)
        SAY(&remark, "%zu trial%s failed: the log says why. ", failed, plural(failed));
    if (unclear > 0)
        SAY(&remark, "%zu %s too noisy to tell: raise --time. ", unclear,
            unclear == 1 ? "change was" : "changes were");
    if (tuner->has_skipped)
        SAY(&remark, "Changes rejected earlier were skipped: turn on fresh to retry them. ");
    if (count_kept(tuner) > 0 && tuner->plugin.source.path)
        SAY(&remark, "%s", tune_say_how_to_keep(tuner).text);
    else if (count_kept(tuner) > 0)
        SAY(&remark, "Later runs use the kept settings. n finds a change, and u undoes it.");
    text_trim(remark.text);
    return remark;
}

void tune_gather_answer(const struct pane *pane, struct notes *notes)
{
    const struct tune_state *const tune = tune_of(pane);
    const bool is_done = tune->tuner.stage == TUNER_DONE;
    *notes = (struct notes){is_done ? "Answer" : "Tuner", .remark = ""};
    notes_add(notes, "", STYLE_BAD, tune->tuner.error.message);
    notes_add(notes, "", STYLE_BOLD, say_doing(tune).text);
    notes_add(notes, "", is_done ? STYLE_BOLD : STYLE_TEXT, say_found(&tune->tuner).text);
    if (is_done)
        notes_add(notes, "", STYLE_TEXT, say_next(&tune->tuner).text);
}
