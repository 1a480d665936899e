#include "model/model.h"

#include <fnmatch.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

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
        {"*MTModel", CLASS_LANGUAGE},
        {"*ForSequenceClassification", CLASS_SEQUENCE},
        {"*ForAudioClassification", CLASS_SEQUENCE},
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

void model_set_window(struct model *model, size_t window, size_t interval)
{
    model->window = window;
    for (size_t block = 0; window > 0 && block < MODEL_MAX_MIXED_BLOCKS; block++)
        if (interval == 0 || (block + 1) % interval != 0)
            model->block_flags[block] |= BLOCK_WINDOW;
}

bool model_layer_is_in_block(const struct model_layer *layer, size_t block)
{
    return block < layer->blocks &&
           (block >= MODEL_MAX_MIXED_BLOCKS || !(layer->skipped[block / 8] >> block % 8 & 1));
}

void model_layer_set_in_block(struct model_layer *layer, size_t block, bool is_in_block)
{
    const unsigned bit = 1U << block % 8, others = layer->skipped[block / 8] & ~bit;
    layer->skipped[block / 8] = (unsigned char)(is_in_block ? others : others | bit);
}

void model_warn(struct model *model, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_sentence(model->warning, sizeof model->warning, format, arguments);
    va_end(arguments);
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

static size_t bytes_of_type(const struct model *model, const char *type_name)
{
    size_t bytes = 0;
    for (size_t i = 0; i < model->layer_count; i++)
        if (model->layers[i].type_name && strcmp(model->layers[i].type_name, type_name) == 0)
            bytes = size_add(bytes, model->layers[i].bytes);
    return bytes;
}

/* A layer of the type that has the most bytes; or NULL. */
static const struct model_layer *commonest_type(const struct model *model)
{
    const struct model_layer *commonest = NULL;
    size_t most = 0;
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        const size_t bytes = layer->type_name ? bytes_of_type(model, layer->type_name) : 0;
        if (bytes > most) {
            commonest = layer;
            most = bytes;
        }
    }
    return commonest;
}

static double bytes_per_weight(const struct model_layer *layer)
{
    return (double)layer->bytes / model_layer_weights(layer);
}

/* A head that an adapter's task adds is not stored, so it counts in the commonest type. */
double model_bytes_per_token(const struct model *model)
{
    const struct model_layer *const commonest = commonest_type(model);
    double bytes = commonest ? 0 : (double)NAN;
    for (size_t i = 0; commonest && i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        bytes += (double)layer->in * (double)layer->out * (double)layer->per_token *
                 bytes_per_weight(layer->type_name ? layer : commonest);
    }
    return bytes;
}

const char *model_type_name(const struct model *model)
{
    const struct model_layer *const commonest = commonest_type(model);
    return commonest ? commonest->type_name : NULL;
}
