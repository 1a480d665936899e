/* Whether a merge into rounded weights keeps enough of the adapter. */
#ifndef ADVICE_FUSION_LOSS_H
#define ADVICE_FUSION_LOSS_H

#include "advice/remarks.h"

/* In nats. */
double loss_kl_limit(enum dtype dtype);

/* True for f32. An unknown loss is not. */
bool loss_is_acceptable(const struct merge_loss *loss, enum dtype dtype);

/* Each is one sentence, for a loss that is known. */
struct remark loss_describe(const struct merge_loss *loss, enum dtype dtype);
struct remark loss_describe_assumptions(const struct merge_loss *loss);

#endif
