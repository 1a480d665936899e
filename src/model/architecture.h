/* What each type of model is made of, and how its config names the sizes. */
#ifndef MODEL_ARCHITECTURE_H
#define MODEL_ARCHITECTURE_H

#include "model/layout.h"

enum { MAX_KEY_SPELLINGS = 2 };

/* A config's keys for each size: the first that is there counts. None for a size that it lacks. */
struct size_keys {
    const char *of[MODEL_SIZE_COUNT][MAX_KEY_SPELLINGS];
};

enum trait {
    LLAMA_DECODER = 1 << 0,
    TIED = 1 << 1,             /* unless tie_word_embeddings says otherwise */
    FOURFOLD_MLP = 1 << 2,     /* unless the intermediate size is stated */
    MULTI_QUERY = 1 << 3,      /* two switches settle the KV heads, as in Falcon */
    MAY_CROSS_ATTEND = 1 << 4, /* add_cross_attention would add layers */
    MIXED_BLOCKS = 1 << 5,     /* some blocks may have no experts */
    BIASED = 1 << 6,           /* every layer of a block, unless the config says otherwise */
    QKV_BIASED = 1 << 7,
    HEADLESS = 1 << 8, /* unless a class is stated */
};

/* A part of a layer's name, and what stands for it elsewhere. */
struct renaming {
    const char *from, *to;
};

struct architecture {
    const char *type; /* the config's model_type */
    const struct layer_group *layout;
    const struct size_keys *keys;
    const char *default_targets; /* PEFT's, with commas between; NULL where it has none */
    unsigned traits;
    unsigned other_classes;            /* those that take `other_body` */
    size_t defaults[MODEL_SIZE_COUNT]; /* for sizes that a config may leave out; else 0 */
    const char *section; /* the part of the config that holds the text model's sizes, or NULL */

    /* What starts the names of the layers under a head: `body`, or for a few classes another. */
    const char *body, *other_body;
    const char *embedding; /* of tokens; its name follows the body's */

    /* In transformers 4, and in mlx-lm. Each list may be NULL, and ends with a zeroed row. */
    const struct renaming *former_names, *mlx_names;
};

/* NULL for an unknown type. */
const struct architecture *architecture_find(const char *type);

/* Writes the known types, with commas between. */
void architecture_list(char *text, size_t size);

const char *architecture_body(const struct architecture *architecture, enum model_class class);

/* Completes a model that has its name, sizes and flags; again, if its class changes. */
void architecture_build(const struct architecture *architecture, struct model *model);

#endif
