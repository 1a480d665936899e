/* Whether the kept settings still beat those that tuning began from. */
#ifndef ADVICE_TUNER_RECHECK_H
#define ADVICE_TUNER_RECHECK_H

#include "advice/tuner/tuner.h"

/* Gives them up if not. A check that noise spoils counts for nothing. */
void recheck_judge(struct tuner *tuner, const struct case_result *result);

#endif
