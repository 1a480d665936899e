/* The search: one knob at a time, all its values in one case, then the best until it wins twice. */
#ifndef FEATURES_TUNE_SEARCH_H
#define FEATURES_TUNE_SEARCH_H

#include "features/tune/tuner.h"

void search_begin(struct tuner *tuner);

/* Sets the next trials. False when the search is over. */
bool search_propose(struct tuner *tuner);

/* Judges the trials. Any that remain in `trials` must run again. */
void search_judge(struct tuner *tuner, const struct case_result *result);

/* Bars each value that the step sets, whatever the other settings become. */
void rejections_veto(struct tuning *tuning, const struct tuner_step *step,
                     const struct knob *knobs);

/* Call it when the settings change. It drops the rejections, and keeps the vetoes. */
void rejections_expire(struct tuning *tuning);

#endif
