/* The forward pass of a Llama decoder, over rows of any mix of requests and adapters. */
#ifndef DECODER_DECODER_H
#define DECODER_DECODER_H

#include "decoder/kv_cache.h"
#include "decoder/projector.h"

#define DECODER_EPSILON 1e-6f
#define DECODER_ROPE_BASE 10000.0

struct decoder_limits {
    size_t rows, logit_rows; /* in a step */
    size_t context;          /* tokens of a request */
};

struct decoder {
    const struct network *network;
    struct projector projector;
    const struct vectors *vectors;

    float *stream, *normed; /* rows x hidden */
    float *outputs[PROJECTION_COUNT];
    float *rope_cos_sin; /* rows x head_dim */
    float *scores;       /* for each thread */
    size_t scores_stride;
    uint32_t *choices;

    struct step *step;
    const struct kv_cache *cache;
    size_t block;
};

/* `crew` gives the team, threads and settings. The network must be laid out first. */
void decoder_lay_out(struct decoder *decoder, const struct network *network,
                     struct projector threads, struct decoder_limits limits, struct arena *arena);

/* A step is these three, the second once for each block. To run a step again does no harm. */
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
