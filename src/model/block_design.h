/* What lies between a block's linear layers, in the families whose training step is known. */
#ifndef MODEL_BLOCK_DESIGN_H
#define MODEL_BLOCK_DESIGN_H

#include "base/error.h"
#include "model/model.h"

enum norm_kind { NORM_RMS, NORM_LAYER, NORM_KIND_COUNT };

enum activation {
    ACTIVATION_SWIGLU,
    ACTIVATION_GEGLU,
    ACTIVATION_GELU,
    ACTIVATION_GELU_NEW, /* the same, which transformers works out in eight steps */
    ACTIVATION_COUNT
};

extern const char *const norm_names[NORM_KIND_COUNT];
extern const char *const activation_names[ACTIVATION_COUNT];

static inline bool activation_is_gated(enum activation activation)
{
    return activation <= ACTIVATION_GEGLU;
}

enum block_feature {
    NORM_BEFORE = 1 << 0, /* before attention, and before the MLP */
    NORM_AFTER = 1 << 1,
    QK_NORM = 1 << 2,
    PARALLEL_MLP = 1 << 3, /* it takes the block's input, and shares attention's norm */
    NO_ROPE = 1 << 4,
    BIDIRECTIONAL = 1 << 5,
    CAPPED_LOGITS = 1 << 6,
    ATTENTION_DROPOUT = 1 << 7,
    RESIDUAL_DROPOUT = 1 << 8,
};

struct block_design {
    enum norm_kind norm;
    enum activation activation;
    unsigned features;
};

/* The error names the families that are known. */
bool block_design_of(const struct model *model, struct block_design *design, struct error *error);

/* Where a linear layer is in its block. A fused layer is in several places. */
enum block_place {
    PLACE_QUERY = 1 << 0,
    PLACE_KEY = 1 << 1,
    PLACE_VALUE = 1 << 2,
    PLACE_ATTENTION_OUTPUT = 1 << 3,
    PLACE_OTHER_ATTENTION = 1 << 4,
    PLACE_MLP_INPUT = 1 << 5, /* gate, up, or a router */
    PLACE_MLP_OUTPUT = 1 << 6,
    PLACES_BEFORE_ATTENTION = PLACE_QUERY | PLACE_KEY | PLACE_VALUE,
    PLACES_IN_ATTENTION = PLACES_BEFORE_ATTENTION | PLACE_ATTENTION_OUTPUT | PLACE_OTHER_ATTENTION,
};

/* For any family that llama.cpp names. 0 outside the text model's blocks, or if it is not known. */
unsigned block_places_of(const struct model_layer *layer);

/* Whether text passes through it once, with no cache and no mask. */
bool block_is_encoders(const struct model *model, const struct model_layer *layer);

#endif
