/* A model's sizes and linear layers, as plain data. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_DIMENSION = 1048576, MAX_RANK = 4096, MAX_ADAPTERS = 4096 };
enum { MODEL_MAX_LAYERS = 32, MODEL_MAX_MIXED_BLOCKS = 256, MODULE_NAME_SIZE = 192 };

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
    SIZE_VISION_HIDDEN,
    SIZE_VISION_INTERMEDIATE,
    SIZE_VISION_BLOCKS,
    MODEL_SIZE_COUNT,
};

enum layer_role {
    ROLE_BLOCK,
    ROLE_HEAD,
    ROLE_EXPERT,
    ROLE_ROUTER,
    ROLE_POOLER,
    ROLE_VISION,
    ROLE_OTHER, /* adapted, but not in the model's config: a classifier, say */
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

enum block_kind { EVERY_BLOCK, DENSE_BLOCKS, SPARSE_BLOCKS };

/* A linear layer, which the model has `count` times. */
struct model_layer {
    char module[MODULE_NAME_SIZE]; /* N is the block's number and E the expert's: h.N.mlp.c_fc */
    char gguf_module[48];          /* as llama.cpp names it */
    enum layer_role role;
    size_t in, out, count;
    size_t per_token;  /* how many of `count` run for each token of text */
    bool gives_logits; /* over the vocabulary */
    bool has_bias;

    /* It occurs `experts` times in each of the first `blocks` blocks that is of this kind. */
    size_t blocks, experts;
    enum block_kind kind;
};

struct model {
    char name[96]; /* a preset's, or the folder's or file's */
    char type[32];
    size_t sizes[MODEL_SIZE_COUNT];
    enum model_class class;
    size_t labels; /* of a classifier; 0 for transformers' default */
    bool has_attention_bias, has_mlp_bias;
    bool is_llama_decoder; /* the blocks are plain Llama's: llama, mistral, qwen2 and qwen3 */
    bool is_tied;          /* the head shares the embedding's weights */
    bool is_gated;         /* the MLP is gated; only for architectures that allow both */
    bool is_dense[MODEL_MAX_MIXED_BLOCKS]; /* blocks of a mixture that have no experts */
    double rms_norm_eps, rope_theta; /* set for a Llama decoder; 0 if its config has no number */
    size_t layer_count;
    struct model_layer layers[MODEL_MAX_LAYERS];
};

extern const char *const layer_role_names[ROLE_COUNT];

/* From a name such as LlamaForCausalLM, which may be NULL. */
enum model_class model_class_named(const char *name);

/* The role's name, or "head_tied". */
const char *model_role_name(const struct model *model, const struct model_layer *layer);

bool model_has_in_block(const struct model *model, const struct model_layer *layer, size_t block);

/* The sum of the layers' counts, or SIZE_MAX on overflow. */
size_t model_modules(const struct model *model);

/* Of all `count`, without biases. */
double model_layer_weights(const struct model_layer *layer);

/* Of every linear layer, and of those that run for one token. */
double model_weights(const struct model *model);
double model_weights_per_token(const struct model *model);

#endif
