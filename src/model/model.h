/* A model's sizes and linear layers, as plain data. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include <stdbool.h>
#include <stddef.h>

#include "base/path.h"
#include "kernels/dtype.h"

enum { MAX_DIMENSION = 1048576, MAX_RANK = 4096, MAX_ADAPTERS = 4096 };
enum { MODEL_MAX_LAYERS = 256, MODEL_MAX_MIXED_BLOCKS = 256, MODULE_NAME_SIZE = 192 };

/* The sizes that a model's author chooses. Every layer's shape follows from them. */
enum model_size {
    SIZE_HIDDEN,
    SIZE_INTERMEDIATE,
    SIZE_BLOCKS,
    SIZE_VOCABULARY,
    SIZE_HEADS,
    SIZE_KV_HEADS,
    SIZE_HEAD_DIM,
    /* The rest are 0 in a model without such a part. */
    SIZE_EXPERTS,
    SIZE_EXPERTS_PER_TOKEN,
    SIZE_EXPERT_INTERMEDIATE,
    SIZE_DECODER_BLOCKS, /* where SIZE_BLOCKS counts an encoder's */
    SIZE_DECODER_INTERMEDIATE,
    SIZE_SHARED_EXPERTS,
    SIZE_SHARED_INTERMEDIATE,
    /* Latent attention. SIZE_HEAD_DIM is then the part of a head without RoPE. */
    SIZE_QUERY_RANK,
    SIZE_KV_RANK,
    SIZE_ROPE_DIM,
    SIZE_VALUE_DIM,
    /* Linear attention. */
    SIZE_LINEAR_KEY_HEADS,
    SIZE_LINEAR_KEY_DIM,
    SIZE_LINEAR_VALUE_HEADS,
    SIZE_LINEAR_VALUE_DIM,
    /* Of the blocks with full attention, where those with a sliding window differ. */
    SIZE_FULL_KV_HEADS,
    SIZE_FULL_HEAD_DIM,
    SIZE_PER_LAYER_INPUT,
    SIZE_PROJECTOR,
    SIZE_VISION_HIDDEN,
    SIZE_VISION_INTERMEDIATE,
    SIZE_VISION_BLOCKS,
    SIZE_VISION_EXTRA_BLOCKS,
    SIZE_VISION_OUTPUT,
    SIZE_VISION_MLP_RATIO,
    SIZE_VISION_HEADS,
    SIZE_VISION_KV_HEADS,
    SIZE_VISION_HEAD_DIM,
    SIZE_PATCH_SIDE,     /* in pixels */
    SIZE_MERGE_SIDE,     /* in patches */
    SIZE_FEATURE_LAYERS, /* the tower's blocks whose outputs are joined */
    SIZE_AUDIO_INPUT,
    SIZE_AUDIO_HIDDEN,
    SIZE_AUDIO_BLOCKS,
    SIZE_AUDIO_OUTPUT,
    MODEL_SIZE_COUNT,
};

/* How a block differs from the model's others. */
enum block_flag {
    BLOCK_DENSE = 1 << 0, /* it has no experts */
    BLOCK_FULL = 1 << 1,  /* full attention, where the others' is linear or has a window */
    BLOCK_CROSS = 1 << 2, /* it attends to an image */
    BLOCK_NO_KEY = 1 << 3,
    BLOCK_NO_VALUE = 1 << 4,
    BLOCK_DOUBLE_MLP = 1 << 5,
    BLOCK_WINDOW = 1 << 6, /* its attention has the sliding window */
};

enum layer_role {
    ROLE_BLOCK,
    ROLE_HEAD,
    ROLE_EXPERT,
    ROLE_ROUTER,
    ROLE_POOLER,
    ROLE_VISION,
    ROLE_OTHER, /* outside the blocks, or adapted but not in the model: a classifier, say */
    ROLE_COUNT,
};

/* The kind of transformers class that holds the weights. It decides the head and the names. */
enum model_class {
    CLASS_UNSTATED,
    CLASS_BARE, /* an AutoModel, with no head */
    CLASS_ENCODER,
    CLASS_LANGUAGE,
    CLASS_SEQUENCE,
    CLASS_TOKEN,
    CLASS_QUESTION,
    CLASS_CHOICE,
    CLASS_NEXT_SENTENCE,
    CLASS_PRETRAINING,
};

/*
 * A linear layer, which the model has `count` times. Where its shape or its stored type differs
 * between blocks, several layers have the same name.
 */
struct model_layer {
    char module[MODULE_NAME_SIZE]; /* N is the block's number and E the expert's: h.N.mlp.c_fc */
    char gguf_module[48];          /* as llama.cpp names it; empty if that is not known */
    enum layer_role role;
    size_t in, out, count;
    size_t per_token;  /* how many of `count` run for each token of text */
    bool gives_logits; /* over the vocabulary */
    bool has_bias;
    bool is_parameter; /* not a linear module, so PEFT reaches it only by target_parameters */

    /* It occurs `experts` times in each of the first `blocks` blocks, but for those it skips. */
    size_t blocks, experts;
    unsigned char skipped[MODEL_MAX_MIXED_BLOCKS / 8]; /* a bit for each block */

    const char *type_name; /* as it is stored, such as "q4_k": a literal, or NULL without weights */
    size_t bytes;          /* of all `count` as stored, with their scales */
};

/* The naming convention of a file. */
enum naming { NAMED_BY_TRANSFORMERS, NAMED_BY_MLX, NAMED_BY_GGUF };

/* Whose names the layers have. */
enum layer_names { NAMES_OF_FAMILY, NAMES_IN_SAFETENSORS, NAMES_IN_GGUF };

struct model {
    char name[96]; /* a preset's, the one that its files state, or the folder's or file's */
    char type[32];
    size_t sizes[MODEL_SIZE_COUNT];
    enum model_class class;
    size_t labels; /* of a classifier; 0 for transformers' default */
    bool has_attention_bias, has_mlp_bias;
    bool lacks_attention_dropout, lacks_residual_dropout; /* its config sets them to 0 */
    bool is_llama_decoder; /* the blocks are plain Llama's: llama, mistral, qwen2 and qwen3 */
    bool is_tied;          /* the head shares the embedding's weights */
    bool is_gated;         /* the MLP is gated; only for architectures that allow both */
    unsigned char block_flags[MODEL_MAX_MIXED_BLOCKS];
    size_t window;                   /* in tokens, or 0 */
    size_t positions;                /* the longest sequence that its config names, or 0 */
    double rms_norm_eps, rope_theta; /* set for a Llama decoder; 0 if its config has no number */

    /* Rows of the families' tables, if it is made of several models; NULL for the usual ones. */
    const struct architecture *text_model, *vision_tower;
    bool is_partial; /* it has parts that are not among the layers, whose names are a guess */

    struct path weights; /* the file or index that they were read from; empty without weights */
    bool is_gguf;        /* it then keeps no tower, and none of transformers' names */
    enum layer_names names;
    char embedding[MODULE_NAME_SIZE]; /* the token embedding's name, or empty */
    char warning[1024];               /* sentences with no final full stop, or empty */

    size_t layer_count;
    struct model_layer layers[MODEL_MAX_LAYERS];
};

extern const char *const layer_role_names[ROLE_COUNT];

/* From a name such as LlamaForCausalLM, which may be NULL. */
enum model_class model_class_named(const char *name);

/* The role's name, or "head_tied". */
const char *model_role_name(const struct model *model, const struct model_layer *layer);

/* The tokens that the block attends to, or 0 for all. */
static inline size_t model_block_window(const struct model *model, size_t block)
{
    return block < MODEL_MAX_MIXED_BLOCKS && model->block_flags[block] & BLOCK_WINDOW
               ? model->window
               : 0;
}

/* Gives all blocks the window, but for the last of every `interval` unless that is 0. */
void model_set_window(struct model *model, size_t window, size_t interval);

bool model_layer_is_in_block(const struct model_layer *layer, size_t block);

/* For the first MODEL_MAX_MIXED_BLOCKS blocks. */
void model_layer_set_in_block(struct model_layer *layer, size_t block, bool is_in_block);

/* The layers that repeat with the blocks and run for a token, apart from the routers. */
static inline bool model_layer_is_main(const struct model_layer *layer)
{
    return layer->role == ROLE_BLOCK || layer->role == ROLE_EXPERT;
}

__attribute__((format(printf, 2, 3))) void model_warn(struct model *model, const char *format, ...);

/* The sum of the layers' counts, or SIZE_MAX on overflow. */
size_t model_modules(const struct model *model);

/* Of all `count`, without biases. */
double model_layer_weights(const struct model_layer *layer);

/* Of every linear layer, and of those that run for one token. */
double model_weights(const struct model *model);
double model_weights_per_token(const struct model *model);

/*
 * The stored bytes of the linear layers that one token reads, with the head. NaN without weights.
 */
double model_bytes_per_token(const struct model *model);

/* The commonest stored type by bytes, as "q4_k". NULL without weights. */
const char *model_type_name(const struct model *model);

#endif
