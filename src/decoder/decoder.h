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

struct decoder {
    const struct decoder_weights *weights;
    struct decoder_threads threads;
    const struct decoder_kernels *kernels;

    float *residual, *normed; /* rows x hidden */
    float *outputs[PROJECTION_COUNT];
    float *rope_cos_sin; /* rows x head_dim */
    uint32_t *row_adapters, *next_tokens;
    float *scores; /* for each thread, as is the scratch */
    char *scratch;
    size_t scores_stride, scratch_stride;

    struct step *step;
    const struct kv_cache *cache;
    size_t block;
};

/* The weights must be laid out first. */
void decoder_lay_out(struct decoder *decoder, const struct decoder_weights *weights,
                     struct decoder_threads threads, struct decoder_limits limits,
                     struct arena *arena);

/* A step is decoder_begin(), decoder_block() for each block, then decoder_finish(). It may be
 * rerun. */
void decoder_begin(struct decoder *decoder, struct step *step, const struct kv_cache *cache);
void decoder_block(struct decoder *decoder, size_t block);

/* Gives each row that wants logits its likeliest next token. Fails if a logit is not finite. */
bool decoder_finish(struct decoder *decoder, struct error *error);

/* Of the rows that wanted them, in order. Valid until the next step. */
static inline const float *decoder_logits(const struct decoder *decoder)
{
    return decoder->outputs[PROJECT_HEAD];
}

#endif
