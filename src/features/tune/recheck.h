/* Whether the kept settings still beat those that tuning began from. */
#ifndef FEATURES_TUNE_RECHECK_H
#define FEATURES_TUNE_RECHECK_H

#include "features/tune/tuner.h"

/* Goes back to the defaults if not. A check that is too noisy changes nothing. */
void recheck_judge(struct tuner *tuner, const struct case_result *result);

#endif
