/* The changes to a case that the tuner passes over: its own rejections, and the user's vetoes. */
#ifndef FEATURES_TUNE_REJECTIONS_H
#define FEATURES_TUNE_REJECTIONS_H

#include "features/tune/tuner.h"

bool rejections_hold(const struct tuning *tuning, const struct tuner_step *step);

/* The change was no gain. That holds only against the present settings. */
void rejections_add(struct tuning *tuning, const struct tuner_step *step);

/* The user wants none of the values that the step sets, whatever the other settings become. */
void rejections_veto(struct tuning *tuning, const struct tuner_step *step,
                     const struct knob *knobs);
bool rejections_have_veto_on(const struct tuning *tuning, const struct tuner_step *step,
                             const struct knob *knobs);

/* For when the settings change. The vetoes stay. */
void rejections_expire(struct tuning *tuning);

#endif
