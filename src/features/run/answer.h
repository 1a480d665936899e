/* A case's result in one sentence: the figure, what to do about it, and whether to trust it. */
#ifndef FEATURES_RUN_ANSWER_H
#define FEATURES_RUN_ANSWER_H

#include "engine/result.h"
#include "report/wording.h"

/* The case may still be running. `calls` counts only in a case that decides on merging. */
struct answer case_answer(const struct case_result *result, uint64_t calls);

/* The row that the answer is about. */
size_t case_answer_row(const struct case_result *result);

#endif
