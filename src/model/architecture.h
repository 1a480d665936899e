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
};

struct architecture {
    const char *type; /* the config's model_type */
    const struct layer_group *layout;
    const struct size_keys *keys;
    const char *default_targets; /* PEFT's, with commas between; NULL where it has none */
    unsigned traits;
    size_t defaults[MODEL_SIZE_COUNT]; /* for sizes that a config may leave out; else 0 */
    const char *section; /* the part of the config that holds the text model's sizes, or NULL */

    /* Under another head or version of transformers, names start with `to` in place of `from`. */
    struct {
        const char *from, *to;
    } renamed;
};

/* NULL for an unknown type. */
const struct architecture *architecture_find(const char *type);

/* Writes the known types, with commas between. */
void architecture_list(char *text, size_t size);

/* Completes a model that has its name, sizes and flags. */
void architecture_build(const struct architecture *architecture, struct model *model);

#endif
