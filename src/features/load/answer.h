/* A load's answer: what the adapters add, whose fault that is, and what merging would give back. */
#ifndef FEATURES_LOAD_ANSWER_H
#define FEATURES_LOAD_ANSWER_H

#include "features/load/load_result.h"
#include "report/wording.h"

/* Of the first side. The load may still be running. */
struct answer load_answer(const struct load_result *result);

/* What the first side's adapters add to the reading of a prompt. */
struct remark load_remark_on_prompts(const struct load_result *result);

/* These are for a server. */

/* The adapter's share of the arithmetic and of the bytes, and our decoder's figure. */
struct remark load_remark_on_expected(const struct load_result *result);

/* Whether the loss is normal or mostly the runtime's, and what a merge gives back. */
struct remark load_remark_on_blame(const struct load_result *result);

/* What several adapters at once cost beyond their decoding. */
struct remark load_remark_on_batching(const struct load_result *result, size_t side);

#endif
