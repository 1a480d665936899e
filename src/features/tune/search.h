/* The search: one knob at a time, all its values in one case, then the best until it wins twice. */
#ifndef FEATURES_TUNE_SEARCH_H
#define FEATURES_TUNE_SEARCH_H

#include "features/tune/tuner.h"

void search_begin(struct tuner *tuner);

/* Sets the next trials. False when the search is over. */
bool search_propose(struct tuner *tuner);

/* Judges the trials. Any that remain in `trials` must run again. */
void search_judge(struct tuner *tuner, const struct case_result *result);

#endif
