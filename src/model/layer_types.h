/* Which number type each of a model's layers has, for a value of --dtype or in its weights. */
#ifndef MODEL_LAYER_TYPES_H
#define MODEL_LAYER_TYPES_H

#include "model/model.h"

/* A choice is an enum dtype, one of the mixes that follow those, or this. */
enum { TYPES_AS_STORED = DTYPE_CHOICE_COUNT };

struct layer_type {
    enum dtype dtype;
    const char
        *foreign; /* the stored type, if we have no kernel for it; `dtype` then means little */
};

static inline const char *layer_type_name(struct layer_type type)
{
    return type.foreign ? type.foreign : dtype_name(type.dtype);
}

/*
 * As the quantiser would give it: a K type falls back where the width is no multiple of 256, and
 * bitsandbytes leaves the head in bf16. The layer need not be one of the model's own.
 */
struct layer_type layer_type_in(size_t choice, const struct model *model,
                                const struct model_layer *layer, size_t block);

/* How many of each type a layer has, over its blocks. No choice gives it more than two. */
struct type_shares {
    size_t count;
    struct {
        struct layer_type type;
        size_t modules;
    } of[2];
};

struct type_shares layer_type_shares(size_t choice, const struct model *model,
                                     const struct model_layer *layer);

/* The type of the most weights, in the layers that `is_counted` takes. False if it takes none. */
bool layer_types_commonest(size_t choice, const struct model *model,
                           bool (*is_counted)(const struct model_layer *layer, const void *context),
                           const void *context, struct layer_type *type);

/* Of the linear layers that one token reads. */
double layer_types_bytes_per_token(size_t choice, const struct model *model);

#endif
