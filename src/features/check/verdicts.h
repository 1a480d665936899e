/* Sums a check's modules up, and judges the merge in each, in each kind, and as a whole. */
#ifndef FEATURES_CHECK_VERDICTS_H
#define FEATURES_CHECK_VERDICTS_H

#include "features/check/adapter_check.h"

/* Sets `kinds`, `total` and every verdict from `modules`. Fails only for lack of memory. */
bool verdicts_give(struct adapter_check *check, struct error *error);

/* Of the modules that are wrong by more than a merge in 16 bits explains, the largest; or NULL. */
const struct check_row *verdicts_worst_module(const struct adapter_check *check);

#endif
