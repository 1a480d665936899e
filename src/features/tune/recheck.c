#include "features/tune/recheck.h"

#include "features/tune/log.h"
#include "features/tune/rejections.h"

#define LEAST_STABILITY 0.8

enum { LEAST_CHECKS = 3 };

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

void recheck_judge(struct tuner *tuner, const struct case_result *result)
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
