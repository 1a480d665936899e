/* Samples text from a real model, and scores several models of the same sizes on one text. */
#ifndef DECODER_SCORING_H
#define DECODER_SCORING_H

#include "decoder/file_model.h"
#include "decoder/progress_hook.h"

enum { MAX_SCORED_TOKENS = 4096, MAX_SCORED_MODELS = 3, USUAL_SAMPLED_TOKENS = 256 };

/* Sequences of one length, each of 2 tokens or more, that do not see each other. */
struct token_text {
    uint32_t tokens[MAX_SCORED_TOKENS];
    size_t sequences, length;
};

/* An empty text of about so many tokens. Sampling reads the model once for each of `length`. */
void scoring_shape_text(size_t tokens, struct token_text *text);

/* The tokens that are predicted: all but each sequence's first. */
static inline size_t scoring_predicted(const struct token_text *text)
{
    return text->sequences * (text->length - 1);
}

/*
 * Fills the text at temperature 1. This and the next give false with an error, which is left as it
 * was if the hook said to stop.
 */
bool scoring_sample(struct file_model *model, struct decoder_threads threads, uint64_t seed,
                    struct token_text *text, struct progress_hook hook, struct error *error);

struct scored_model {
    struct file_model *model;
    size_t reference; /* the index of the model that it is compared with, which may be itself */

    /* Means over the predicted tokens; NaN if a logit is not finite. */
    double loss;       /* in nats */
    double divergence; /* KL(reference ‖ this), in nats */
    double agreement;  /* how often the two have the same likeliest token */
};

bool scoring_run(struct scored_model *models, size_t count, struct decoder_threads threads,
                 const struct token_text *text, struct progress_hook hook, struct error *error);

#endif
