/* Sums a check's modules up, and judges the merge in each, in each kind, and as a whole. */
#ifndef FEATURES_CHECK_VERDICTS_H
#define FEATURES_CHECK_VERDICTS_H

#include "features/check/adapter_check.h"

/* Sets `kinds`, `total` and every verdict from `modules`. Fails only for lack of memory. */
bool verdicts_give(struct adapter_check *check, struct error *error);

#endif
