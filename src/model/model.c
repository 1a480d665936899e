#include "model/model.h"

#include <fnmatch.h>

#include "base/sizes.h"

const char *const layer_role_names[ROLE_COUNT] = {
    [ROLE_BLOCK] = "block",   [ROLE_HEAD] = "head",     [ROLE_EXPERT] = "expert",
    [ROLE_ROUTER] = "router", [ROLE_POOLER] = "pooler", [ROLE_VISION] = "vision",
    [ROLE_OTHER] = "other",
};

enum model_class model_class_named(const char *name)
{
    static const struct {
        const char *glob;
        enum model_class class;
    } classes[] = {
        {"*ForCausalLM", CLASS_LANGUAGE},
        {"*ForMaskedLM", CLASS_LANGUAGE},
        {"*ForConditionalGeneration", CLASS_LANGUAGE},
        {"*LMHeadModel", CLASS_LANGUAGE},
        {"*ForSequenceClassification", CLASS_SEQUENCE},
        {"*ForTokenClassification", CLASS_TOKEN},
        {"*ForQuestionAnswering", CLASS_QUESTION},
        {"*ForMultipleChoice", CLASS_CHOICE},
        {"*DoubleHeadsModel", CLASS_CHOICE},
        {"*ForNextSentencePrediction", CLASS_NEXT_SENTENCE},
        {"*ForPreTraining", CLASS_PRETRAINING},
        {"*EncoderModel", CLASS_ENCODER},
        {"*Model", CLASS_BARE},
    };
    for (size_t i = 0; name && i < COUNT_OF(classes); i++)
        if (fnmatch(classes[i].glob, name, 0) == 0)
            return classes[i].class;
    return CLASS_UNSTATED;
}

const char *model_role_name(const struct model *model, const struct model_layer *layer)
{
    return layer->gives_logits && model->is_tied ? "head_tied" : layer_role_names[layer->role];
}

bool model_has_in_block(const struct model *model, const struct model_layer *layer, size_t block)
{
    const bool is_dense = block < MODEL_MAX_MIXED_BLOCKS && model->is_dense[block];
    return block < layer->blocks &&
           (layer->kind == EVERY_BLOCK || is_dense == (layer->kind == DENSE_BLOCKS));
}

size_t model_modules(const struct model *model)
{
    size_t modules = 0;
    for (size_t i = 0; i < model->layer_count; i++)
        modules = size_add(modules, model->layers[i].count);
    return modules;
}

double model_layer_weights(const struct model_layer *layer)
{
    return (double)layer->in * (double)layer->out * (double)layer->count;
}

double model_weights(const struct model *model)
{
    double weights = 0;
    for (size_t i = 0; i < model->layer_count; i++)
        weights += model_layer_weights(&model->layers[i]);
    return weights;
}

double model_weights_per_token(const struct model *model)
{
    double weights = 0;
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        weights += (double)layer->in * (double)layer->out * (double)layer->per_token;
    }
    return weights;
}
