#ifndef MODEL_ARCHITECTURE_H
#define MODEL_ARCHITECTURE_H

#include "model/model.h"

/* The sizes that a model's author chooses. Every layer's shape follows from them. */
enum model_size {
    SIZE_HIDDEN,
    SIZE_INTERMEDIATE,
    SIZE_BLOCKS,
    SIZE_VOCABULARY,
    SIZE_HEADS,
    SIZE_KV_HEADS,
    SIZE_HEAD_DIM,
    MODEL_SIZE_COUNT,
};

struct layer_rule;

struct architecture {
    const char *type;                  /* the config's model_type */
    const char *section;               /* the part of the config that holds the sizes, or NULL */
    const char *block;                 /* the start of each block layer's module name */
    const struct layer_rule *layers;   /* of one block */
    size_t defaults[MODEL_SIZE_COUNT]; /* for sizes that a config may leave out; else 0 */
};

/* NULL for an unknown type. */
const struct architecture *architecture_find(const char *type);

/* Writes the known types, with commas between. */
void architecture_list(char *text, size_t size);

/* Widths that overflow become SIZE_MAX. */
void architecture_build(const struct architecture *architecture,
                        const size_t sizes[MODEL_SIZE_COUNT], struct model *model);

#endif
