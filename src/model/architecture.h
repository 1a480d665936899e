/* What each type of model is made of, and how its config names the sizes. */
#ifndef MODEL_ARCHITECTURE_H
#define MODEL_ARCHITECTURE_H

#include "model/model.h"

enum width {
    ONE,
    TWO,
    LABELS,
    HIDDEN,
    QUERY,
    KEY_VALUE,
    QUERY_KEY_VALUE,
    INTERMEDIATE,
    GATE_UP,
    VOCABULARY,
    EXPERTS,
    EXPERT_INTERMEDIATE,
    VISION_HIDDEN,
    VISION_INTERMEDIATE,
    BLOCKS,
    DECODER_BLOCKS,
    VISION_BLOCKS,
    WIDTH_COUNT,
};

#define AS(class) (1U << CLASS_##class)

enum block_kind { EVERY_BLOCK, DENSE_BLOCKS, SPARSE_BLOCKS };
enum gating { GATED_OR_NOT, IF_GATED, IF_NOT_GATED };

/* A linear layer, as a rule that turns the model's sizes into its shape. */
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
    enum block_kind kind;
    enum gating gating;
    unsigned classes; /* the classes that have these layers, each as AS(class); 0 for all */
};

enum { MAX_KEY_SPELLINGS = 2 };

/* The config keys for each size, tried in order. A size that the architecture lacks has none. */
struct size_keys {
    const char *of[MODEL_SIZE_COUNT][MAX_KEY_SPELLINGS];
};

enum trait {
    LLAMA_DECODER = 1 << 0,
    TIED = 1 << 1,             /* unless tie_word_embeddings says otherwise */
    FOURFOLD_MLP = 1 << 2,     /* unless the intermediate size is stated */
    MULTI_QUERY = 1 << 3,      /* two config flags set the number of KV heads, as in Falcon */
    MAY_CROSS_ATTEND = 1 << 4, /* add_cross_attention would add layers */
    MIXED_BLOCKS = 1 << 5,     /* some blocks may have no experts */
    BIASED = 1 << 6,           /* every block layer has a bias, unless the config says otherwise */
    QKV_BIASED = 1 << 7,
    HEADLESS = 1 << 8, /* it has no head, unless the config names a class */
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
    const char *section; /* the part of the config that holds the text model's sizes, or NULL */

    /* What precedes the names of the base model's layers when the model has a head, as "model.". */
    const char *base_prefix, *other_base_prefix;
    const char *embedding; /* the token embedding's name, after the base prefix */

    /* The names in transformers 4 and in mlx-lm. Each list is NULL or ends with a zeroed row. */
    const struct renaming *v4_names, *mlx_names;
};

/* NULL for an unknown type. */
const struct architecture *architecture_find(const char *type);

/* One with no layers, prefixes or renamings, if the model's layers have the names in its files. */
const struct architecture *architecture_of(const struct model *model);

/* Writes the known types, with commas between. */
void architecture_list(char *text, size_t size);

const char *architecture_base_prefix(const struct architecture *architecture,
                                     enum model_class class);

/*
 * Lists the layers of a model that has its sizes and flags. Call it again if the class changes.
 * Sizes that overflow become SIZE_MAX.
 */
void architecture_build(const struct architecture *architecture, struct model *model);

#endif
