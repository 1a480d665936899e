#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include <stddef.h>

enum { MODEL_MAX_LAYERS = 32 };

enum layer_role { ROLE_BLOCK, ROLE_HEAD };

/* A linear layer, which the model has `count` times. */
struct model_layer {
    char module[96]; /* with N for the block's number: model.layers.N.self_attn.q_proj */
    enum layer_role role;
    size_t in, out, count;
};

struct model {
    char type[32];
    size_t layer_count;
    struct model_layer layers[MODEL_MAX_LAYERS];
};

#endif
