/* What each type of model is made of, and how its config names the sizes. */
#ifndef MODEL_ARCHITECTURE_H
#define MODEL_ARCHITECTURE_H

#include "model/model.h"

/* A number in a layer's shape: one that follows from the model's sizes, or one of those. */
enum width {
    ONE,
    TWO,
    LABELS,
    QUERY,
    GATED_QUERY,
    KEY_VALUE,
    QUERY_KEY_VALUE,
    GATE_UP,
    SHARED_INTERMEDIATE,
    LATENT_QUERY,
    DIRECT_QUERY, /* LATENT_QUERY, unless the query has a rank */
    LATENT_INPUT,
    LATENT_KEY_VALUE,
    LATENT_VALUE,
    LINEAR_VALUE,
    LINEAR_QKV,
    LINEAR_QKVZ,
    LINEAR_GATES,
    FULL_QUERY,
    FULL_KEY_VALUE,
    ALL_LAYER_INPUTS,
    VISION_QUERY,
    VISION_KEY_VALUE,
    VISION_QKV,
    VISION_WIDENED,
    VISION_MERGED,
    VISION_FEATURES,
    PATCH,
    AUDIO_TWOFOLD,
    AUDIO_FOURFOLD,
    FIRST_SIZE,
    HIDDEN = FIRST_SIZE + SIZE_HIDDEN,
    INTERMEDIATE = FIRST_SIZE + SIZE_INTERMEDIATE,
    BLOCKS = FIRST_SIZE + SIZE_BLOCKS,
    VOCABULARY = FIRST_SIZE + SIZE_VOCABULARY,
    WIDTH_COUNT = FIRST_SIZE + MODEL_SIZE_COUNT,
};

#define SIZE(name) ((enum width)(FIRST_SIZE + SIZE_##name))
#define AS(class) (1U << CLASS_##class)

enum gating { GATED_OR_NOT, IF_GATED, IF_NOT_GATED };

/* A linear layer, as a rule that turns the model's sizes into its shape. A width of 0 drops it. */
struct layer_rule {
    const char *module, *gguf_module;
    enum width in, out;
};

/* Layers whose names start alike. Lists of rules and of groups end with a zeroed row. */
struct layer_group {
    const char *prefix, *gguf_prefix;
    const struct layer_rule *rules;
    enum width blocks;
    enum layer_role role;
    unsigned with, without; /* the block_flags that a block must have, and must lack */
    enum gating gating;
    unsigned classes; /* the classes that have these layers, each as AS(class); 0 for all */
    bool is_parameter, has_no_bias;
};

enum { MAX_KEY_SPELLINGS = 2 };

/*
 * The config keys for each size, tried in order. A size that the architecture lacks has none. A key
 * that ends with [] stands for the length of its list.
 */
struct size_keys {
    const char *of[MODEL_SIZE_COUNT][MAX_KEY_SPELLINGS];
};

enum trait {
    LLAMA_DECODER = 1 << 0,
    TIED = 1 << 1,             /* unless tie_word_embeddings says otherwise */
    FOURFOLD_MLP = 1 << 2,     /* unless the intermediate size is stated */
    MULTI_QUERY = 1 << 3,      /* two config flags set the number of KV heads, as in Falcon */
    MAY_CROSS_ATTEND = 1 << 4, /* add_cross_attention would add layers */
    STACKED_EXPERTS = 1 << 5,  /* it has never had a module for each expert */
    BIASED = 1 << 6,           /* every block layer has a bias, unless the config says otherwise */
    QKV_BIASED = 1 << 7,
    HEADLESS = 1 << 8,     /* it has no head, unless the config names a class */
    MAY_BE_DENSE = 1 << 9, /* it may have no experts at all */
    FLAT_CONFIG = 1 << 10, /* the text model's sizes need not be in a text_config */
    ANY_PARTS = 1 << 11,   /* the config names the types of its text model and its vision tower */
};

/* Whose way the config has of saying which blocks differ. */
enum block_scheme {
    ALL_ALIKE,
    QWEN_MIXTURE,
    QWEN_HYBRID,
    DEEPSEEK_V2,
    DEEPSEEK_V3,
    LLAMA4,
    MLLAMA,
    GEMMA4
};

/* A part of a layer's name, and what another library calls that part. */
struct renaming {
    const char *from, *to;
};

struct architecture {
    const char *type; /* the config's model_type */
    const struct layer_group *layout;
    const struct size_keys *keys;
    const char *default_targets; /* PEFT's, with commas between; NULL where it has none */
    unsigned traits;
    unsigned other_classes;            /* the classes that use `other_base_prefix` */
    size_t defaults[MODEL_SIZE_COUNT]; /* for sizes that a config may leave out; else 0 */
    /* The first five sizes' defaults. They count only in a text_config, which leaves them out. */
    size_t nested_defaults[SIZE_HEADS + 1];
    enum block_scheme scheme;

    /* A model that holds a text model and towers. Its own layout then has what joins them. */
    const char *text_type;
    const char *text_prefix,
        *head_prefix; /* before the text model's names; the latter may be NULL */
    const struct architecture *vision_tower, *audio_tower;

    /* What precedes the names of the base model's layers when the model has a head, as "model.". */
    const char *base_prefix, *other_base_prefix;
    const char *embedding; /* the token embedding's name, after the base prefix */

    /* The names in transformers 4 and in mlx-lm. Each list is NULL or ends with a zeroed row. */
    const struct renaming *v4_names, *mlx_names;
};

/* NULL for an unknown type. */
const struct architecture *architecture_find(const char *type);

/* A vision tower that any text model may be joined to, or NULL. */
const struct architecture *architecture_find_tower(const char *type);

/* Stands for a model of an unknown type that holds a known text model. */
extern const struct architecture architecture_any_holder;

/* One with no layers, prefixes or renamings, if the model's layers have the names in its files. */
const struct architecture *architecture_of(const struct model *model);

const char *architecture_base_prefix(const struct architecture *architecture,
                                     enum model_class class);

/* Lists the layers of a model that has its sizes and flags. Call it again if the class changes. */
void architecture_build(const struct architecture *architecture, struct model *model);

#endif
