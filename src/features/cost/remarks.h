/* What the table and the screen say of an adapter's cost across a model. */
#ifndef FEATURES_COST_REMARKS_H
#define FEATURES_COST_REMARKS_H

#include "features/cost/summary.h"

/* As change_text(), after a "~" where it is an estimate. */
struct quantity step_cost_overhead_text(const struct step_cost *step);
struct quantity step_cost_arithmetic_text(const struct step_cost *step);

/*
 * The answer in plain sentences, or empty until the figures are in. It has two parts: the finding
 * (what the adapter adds, the tokens a second, and whether to merge), and its basis (whether it can
 * be trusted, and what was timed).
 */
struct remark cost_summary_answer(const struct cost_summary *summary);
struct remark cost_summary_finding(const struct cost_summary *summary);
struct remark cost_summary_basis(const struct cost_summary *summary);

/* The details that follow the answer. */
enum model_topic {
    TOPIC_OVERHEAD,
    TOPIC_BREAKDOWN,
    TOPIC_MERGE,
    TOPIC_LOSS,
    TOPIC_LOSS_BASIS,
    TOPIC_SWITCH,
    TOPIC_MEMORY,
    TOPIC_RANK,
    TOPIC_COUNT
};

/* Empty until the figures are in, and where there is nothing to say. */
struct remark cost_summary_say(const struct cost_summary *summary, enum model_topic topic);

/* What the answer is for, as "ggml". */
const char *model_cost_where(const struct model_cost *cost);

/* The model and the adapter; and one group, as "batch 1, f32, cold". Neither is a sentence. */
struct remark adapter_subject(const struct model *model, const struct adapter *adapter);
struct remark model_cost_title(const struct model_cost *cost, size_t group);

/* As few of the last parts of the line's name as tell it from the others. */
const char *model_cost_short_name(const struct model_cost *cost, const struct cost_line *line);

/* What the figures leave out or assume. */
struct remark model_cost_caveats(const struct model_cost *cost);

/* Those of the lines on the leading provider, as "q4_k+q6_k". */
struct remark model_cost_types(const struct model_cost *cost, size_t group);

/* The value of --dtype, or without one the same. */
struct remark model_cost_type_name(const struct model_cost *cost, size_t group);

#endif
