/*
 * One step of training an adapter. The path from option to output:
 *
 *   cli/train.c    runs `model --train`
 *   step.c         says how far down the gradient goes
 *   memory.c       adds up what PEFT would hold
 *   work.c         lists the operations, and cuts each down to a slice that is quick to time
 *   timings.c      gives the engine a case for each distinct slice, and adds the times up
 *   report.c and columns.c make the tables, the sentences and the export
 */
#ifndef FEATURES_TRAIN_STEP_H
#define FEATURES_TRAIN_STEP_H

#include "engine/plan.h"
#include "model/adapter.h"
#include "report/wording.h"

enum { USUAL_TRAINING_TOKENS = 1024, MAX_TRAINING_TOKENS = 1048576 };

struct training_options {
    bool trains, checkpoints, chooses;
    size_t tokens;       /* in a sequence */
    double memory_bytes; /* 0 if it is not given */
};

/* Whether `tokens` counts: for a training step, or for a KV cache. */
static inline bool training_has_sequences(const struct training_options *options)
{
    return options->trains || options->memory_bytes > 0;
}

struct train_step {
    const struct model *model;
    const struct adapter *adapter;
    struct block_design design;
    size_t choice;    /* of the layers' types: see model/layer_types.h */
    enum dtype dtype; /* the commonest of them */
    size_t sequences, tokens, threads;
    size_t rank; /* in place of the adapter's own, or 0 */
    bool checkpoints;
};

/*
 * With the first value of each of the plan's lists, and the adapter's own ranks. It borrows both.
 */
bool train_step_open(struct train_step *step, const struct plan *plan, const struct model *model,
                     const struct adapter *adapter, const struct training_options *options,
                     struct error *error);

static inline size_t train_step_rank(const struct train_step *step,
                                     const struct adapter_module *module)
{
    return step->rank > 0 ? step->rank : module->rank;
}

static inline size_t train_step_rows(const struct train_step *step)
{
    return step->sequences * step->tokens;
}

/* A model with learned positions takes no more tokens. Unless they were given, this cuts them down.
 */
bool training_fit_tokens(struct training_options *options, const struct model *model,
                         bool are_given, struct error *error);

/* The values that a token has between the MLP's two halves, in all of its experts. */
size_t train_step_mlp_width(const struct train_step *step);

/* The head, or NULL for a model that gives no logits over its vocabulary. */
const struct model_layer *train_step_head(const struct train_step *step);

bool train_step_adapts(const struct train_step *step, const struct model_layer *layer);

/* Places in a block that a gradient may have to reach. */
enum block_point {
    AT_INPUT,
    AT_ATTENTION,
    AFTER_ATTENTION,
    AT_MLP,
    AT_ACTIVATION,
    AT_OUTPUT,
};

/* Where a layer in those places takes its input from. */
enum block_point block_point_before(unsigned places);

/*
 * In how many blocks the gradient reaches that point. It stops at the lowest adapter, unless the
 * step checkpoints: transformers then takes it down to the embedding.
 */
size_t train_step_reach(const struct train_step *step, enum block_point point);

/* The share of the group's modules whose input needs a gradient. */
double train_step_share_with_dx(const struct train_step *step, const struct adapter_module *module);

/* As "4 sequences of 512 tokens, bf16, 2 threads". */
struct remark train_step_title(const struct train_step *step, bool is_timed);

/* The value of --dtype, or the commonest stored type. */
const char *train_step_type_name(const struct train_step *step);

#endif
