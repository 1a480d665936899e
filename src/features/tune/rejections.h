/*
 * The changes that the tuner skips for a case: those that it rejected, and those that the user
 * vetoed.
 */
#ifndef FEATURES_TUNE_REJECTIONS_H
#define FEATURES_TUNE_REJECTIONS_H

#include "features/tune/tuner.h"

bool rejections_contain(const struct tuning *tuning, const struct tuner_step *step);

/* Records that the change gained nothing. This lasts until the settings change. */
void rejections_add(struct tuning *tuning, const struct tuner_step *step);

/* Bars each value that the step sets, whatever the other settings become. */
void rejections_veto(struct tuning *tuning, const struct tuner_step *step,
                     const struct knob *knobs);
bool rejections_have_veto_on(const struct tuning *tuning, const struct tuner_step *step,
                             const struct knob *knobs);

/* Call it when the settings change. It drops the rejections, and keeps the vetoes. */
void rejections_expire(struct tuning *tuning);

#endif
