/* The forward pass of a Llama decoder, over rows of any mix of requests and adapters. */
#ifndef DECODER_DECODER_H
#define DECODER_DECODER_H

#include "decoder/kv_cache.h"
#include "machine/team.h"

struct decoder_threads {
    struct team *team; /* NULL for one thread */
    size_t count;
    struct loraprof_settings settings;
};

struct decoder_limits {
    size_t rows, logit_rows; /* in a step */
    size_t context;          /* tokens of a request */
};

enum norm { NORM_ATTENTION, NORM_MLP, NORM_QUERY, NORM_KEY, NORM_FINAL, NORM_COUNT };

struct decoder;

/* Consecutive projections of the decoder's current block, which take the same input. */
struct projections {
    const struct decoder *decoder;
    enum projection first, last;
    const float *x;
    size_t rows;
};

/* What holds the weights: memory (weights.h), or a model's files (file_model.h). */
struct decoder_model {
    const struct decoder_spec *spec;
    const struct attention_settings *attention; /* NULL for plain RoPE and no window */
    void *context;

    /* Several threads may call these two at once. A norm that the model lacks is NULL. */
    void (*embed)(void *context, uint32_t token, float *hidden);
    const float *(*norm)(void *context, size_t block, enum norm norm);

    /* Fills the decoder's `outputs`, on its threads. */
    void (*project)(void *context, const struct projections *projections);
};

struct decoder {
    struct decoder_model model; /* another of the same sizes may take its place between steps */
    struct decoder_threads threads;
    const struct decoder_kernels *kernels;

    float *residual, *normed; /* rows x hidden */
    float *outputs[PROJECTION_COUNT];
    float *shrunk[PROJECTION_COUNT]; /* x Aᵀ, which the threads share */
    float *rope_cos_sin;             /* rows x head_dim */
    uint32_t *row_adapters, *next_tokens;
    float *scores; /* for each thread, as is the scratch */
    char *scratch;
    size_t scores_stride, scratch_stride;

    struct step *step;
    const struct kv_cache *cache;
    size_t block;
};

void decoder_lay_out(struct decoder *decoder, struct decoder_model model,
                     struct decoder_threads threads, struct decoder_limits limits,
                     struct arena *arena);

/* For a kernel on one of the decoder's threads. */
struct loraprof_context decoder_context(const struct decoder *decoder, size_t thread);

/*
 * A step is decoder_begin(), decoder_block() for each block, and decoder_finish(). The same step
 * may be run again.
 */
void decoder_begin(struct decoder *decoder, struct step *step, const struct kv_cache *cache);
void decoder_block(struct decoder *decoder, size_t block);

/* Gives each row that wants logits its likeliest next token. Fails if a logit is not finite. */
bool decoder_finish(struct decoder *decoder, struct error *error);

/* In place of decoder_finish(), for copies of rows of `residual`. It takes no adapters. */
void decoder_logits_of(struct decoder *decoder, const float *residual, size_t rows);

/* Of the rows that wanted them, in order. Valid until the next step. */
static inline const float *decoder_logits(const struct decoder *decoder)
{
    return decoder->outputs[PROJECT_HEAD];
}

#endif
