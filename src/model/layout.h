/* The linear layers of an architecture, as rules that turn sizes into shapes. */
#ifndef MODEL_LAYOUT_H
#define MODEL_LAYOUT_H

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

enum gating { GATED_OR_NOT, IF_GATED, IF_NOT_GATED };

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

/*
 * Lists the layers that follow from the model's sizes, flags and class. Every name but a head's
 * starts with `base_prefix`. Sizes that overflow become SIZE_MAX.
 */
void layout_build(const struct layer_group *layout, const char *base_prefix, bool has_qkv_bias,
                  struct model *model);

#endif
