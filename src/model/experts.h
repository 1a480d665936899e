/*
 * A mixture's experts have two forms. In one, each has its own gate, up and down modules. In
 * transformers 5, a block has two parameters that stack them all: gate_up_proj and down_proj.
 */
#ifndef MODEL_EXPERTS_H
#define MODEL_EXPERTS_H

#include "model/model.h"

void experts_stack(struct model *model);

/* Undoes that, but for Mixtral's old names. False if there was nothing to split. */
bool experts_split(struct model *model);

static inline bool experts_are_stacked(const struct model_layer *layer)
{
    return layer->role == ROLE_EXPERT && layer->is_parameter;
}

#endif
