#include "model/experts.h"

#include <string.h>

#include "base/text.h"
#include "model/module_name.h"

static bool is_expert(const struct model_layer *layer, const char *gguf_ending)
{
    return layer->role == ROLE_EXPERT && module_name_ends_with(layer->gguf_module, gguf_ending);
}

static void rename_layer(struct model_layer *layer, const char *from, const char *to)
{
    text_copy(layer->module, sizeof layer->module,
              module_name_renamed(layer->module, &(struct renaming){from, to}).text);
}

/* The layers of a GGUF or of MLX have no such name to start from, and get the usual one. */
static void name_stack(struct model_layer *layer, const char *parameter)
{
    static const char parent[] = "experts.";
    char *const experts = strstr(layer->module, parent);
    if (experts)
        *experts = '\0';
    else
        text_copy(layer->module, sizeof layer->module, "model.layers.N.mlp.");
    text_append(layer->module, sizeof layer->module, "%s%s", parent, parameter);
}

void experts_stack(struct model *model)
{
    size_t gates = 0, gate_bytes = 0, kept = 0;
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        if (is_expert(layer, "ffn_gate_exps")) {
            gates += layer->count;
            gate_bytes += layer->bytes;
        } else {
            model->layers[kept++] = *layer;
        }
    }
    model->layer_count = kept;
    for (struct model_layer *layer = model->layers; layer < model->layers + kept; layer++) {
        if (gates > 0)
            rename_layer(layer, "block_sparse_moe.", "mlp.");
        if (layer->role != ROLE_EXPERT)
            continue;
        layer->is_parameter = true;
        rename_layer(layer, "experts.E.", "experts.");
        if (gates > 0 && is_expert(layer, "ffn_down_exps"))
            name_stack(layer, "down_proj");
        if (gates > 0 && is_expert(layer, "ffn_up_exps")) {
            name_stack(layer, "gate_up_proj");
            layer->out *= 2;
            layer->bytes += gate_bytes / gates * layer->count;
        }
    }
}

bool experts_split(struct model *model)
{
    bool has_split = false;
    for (size_t i = 0; i < model->layer_count && model->layer_count < MODEL_MAX_LAYERS; i++) {
        struct model_layer *const layer = &model->layers[i];
        if (!experts_are_stacked(layer))
            continue;
        has_split = true;
        layer->is_parameter = false;
        rename_layer(layer, "experts.", "experts.E.");
        if (!module_name_ends_with(layer->module, "gate_up_proj"))
            continue;
        layer->out /= 2;
        layer->bytes /= 2;
        memmove(layer + 1, layer, (model->layer_count++ - i) * sizeof *layer);
        rename_layer(layer, "gate_up_proj", "gate_proj");
        text_copy(layer->gguf_module, sizeof layer->gguf_module, "blk.N.ffn_gate_exps");
        rename_layer(layer + 1, "gate_up_proj", "up_proj");
    }
    return has_split;
}
