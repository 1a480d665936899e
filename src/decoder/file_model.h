/*
 * A Llama, Mistral, Qwen2 or Qwen3 that is run exactly, in f32, from its files. Every step reads
 * the weights again, a few rows at a time, so a model of any size takes little memory.
 */
#ifndef DECODER_FILE_MODEL_H
#define DECODER_FILE_MODEL_H

#include "base/shared_error.h"
#include "decoder/decoder.h"
#include "model/read/attention_settings.h"

/* What it points to must outlive the model. */
struct file_model_source {
    const struct weight_file *weights;
    const struct adapter *adapter;    /* with tensors; or NULL */
    const struct decoder_spec *types; /* that the linear layers are quantised to; or NULL */
    bool is_merged;                   /* they are quantised again after the adapter is added */
    const atomic_bool *cancelled;
};

struct file_layer {
    struct matrix_layout layout;
    float *bias;                       /* or NULL */
    const struct adapter_module *pair; /* or NULL */
    struct row_order pair_order;
};

struct file_model {
    struct file_model_source source;
    struct decoder_spec spec;
    struct attention_settings attention;
    struct saved_tensors *saved;

    struct matrix_reader embedding;
    float *embedding_a, *embedding_b; /* rank x vocabulary and hidden x rank; or NULL */
    size_t embedding_rank;
    struct file_layer layers[MAX_BLOCKS][PROJECTION_COUNT];
    float *norms[MAX_BLOCKS][NORM_COUNT];

    struct shared_error failure; /* of the steps so far, whose results are then void */
};

/*
 * For sequences of up to `tokens`. It reads only the small tensors. NULL if the model cannot be run
 * exactly, with the reason as a clause.
 */
struct file_model *file_model_open(struct file_model_source source, size_t tokens,
                                   struct error *error);

/* NULL is fine. */
void file_model_close(struct file_model *model);

struct decoder_model file_model_decoder(struct file_model *model);

bool file_model_has_same_sizes(const struct file_model *model, const struct file_model *other);

/* For two of the same sizes. False if a norm's weight differs by more than rounding to bf16. */
bool file_model_has_same_norms(const struct file_model *model, const struct file_model *other);

/* The token that starts a text, or else the one that ends it, or else 0. */
uint32_t file_model_first_token(const struct file_model *model);

#endif
