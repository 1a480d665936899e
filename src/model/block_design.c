#include "model/block_design.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/architecture.h"

const char *const norm_names[NORM_KIND_COUNT] = {"rms", "layer"};
const char *const activation_names[ACTIVATION_COUNT] = {"swiglu", "geglu", "gelu", "gelu_new"};

enum { DROPOUTS = ATTENTION_DROPOUT | RESIDUAL_DROPOUT, BOTH_NORMS = NORM_BEFORE | NORM_AFTER };

/* As transformers builds them. Each type has a space on both sides. */
static const struct {
    const char *types;
    struct block_design design;
} designs[] = {
    {" llama mistral ministral ministral3 mixtral qwen2 qwen2_vl_text qwen2_5_vl_text granite "
     "smollm3 phi3 ",
     {NORM_RMS, ACTIVATION_SWIGLU, NORM_BEFORE}},
    {" qwen3 qwen3_vl_text qwen3_moe ", {NORM_RMS, ACTIVATION_SWIGLU, NORM_BEFORE | QK_NORM}},
    {" olmo2 ", {NORM_RMS, ACTIVATION_SWIGLU, NORM_AFTER | QK_NORM}},
    {" gemma ", {NORM_RMS, ACTIVATION_GEGLU, NORM_BEFORE}},
    {" gemma2 ", {NORM_RMS, ACTIVATION_GEGLU, BOTH_NORMS | CAPPED_LOGITS}},
    {" gemma3_text ", {NORM_RMS, ACTIVATION_GEGLU, BOTH_NORMS | QK_NORM}},
    {" cohere cohere2 ", {NORM_LAYER, ACTIVATION_SWIGLU, NORM_BEFORE | PARALLEL_MLP}},
    {" phi ", {NORM_LAYER, ACTIVATION_GELU_NEW, NORM_BEFORE | PARALLEL_MLP}},
    {" gpt_neox ", {NORM_LAYER, ACTIVATION_GELU, NORM_BEFORE}},
    {" gpt2 ", {NORM_LAYER, ACTIVATION_GELU_NEW, NORM_BEFORE | NO_ROPE | DROPOUTS}},
    {" bert roberta xlm-roberta distilbert ",
     {NORM_LAYER, ACTIVATION_GELU, NORM_AFTER | NO_ROPE | BIDIRECTIONAL | DROPOUTS}},
};

static const char *text_type_of(const struct model *model)
{
    const char *const usual = architecture_of(model)->text_type;
    return model->text_model ? model->text_model->type : usual ? usual : model->type;
}

bool block_design_of(const struct model *model, struct block_design *design, struct error *error)
{
    char type[sizeof model->type + 2];
    text_format(type, sizeof type, " %s ", text_type_of(model));
    for (size_t i = 0; model->names == NAMES_OF_FAMILY && i < COUNT_OF(designs); i++) {
        if (!strstr(designs[i].types, type))
            continue;
        *design = designs[i].design;
        design->features &= ~((model->lacks_attention_dropout ? ATTENTION_DROPOUT : 0u) |
                              (model->lacks_residual_dropout ? RESIDUAL_DROPOUT : 0u));
        return true;
    }
    return FAIL(error,
                "the training step of %.40s (%s) is not known: drop --train, or give the "
                "config.json of a Llama, Mistral, Mixtral, Qwen 2 or 3, Gemma 1 to 3, Phi, OLMo 2, "
                "Granite, Cohere, GPT-2, GPT-NeoX or BERT",
                model->name, *model->type ? model->type : "no family");
}

unsigned block_places_of(const struct model_layer *layer)
{
    static const struct {
        const char *ending;
        unsigned places;
    } known[] = {
        {"attn_q", PLACE_QUERY},
        {"attn_k", PLACE_KEY},
        {"attn_v", PLACE_VALUE},
        {"attn_qkv", PLACES_BEFORE_ATTENTION},
        {"attn_output", PLACE_ATTENTION_OUTPUT},
    };
    if (!model_layer_is_main(layer) && layer->role != ROLE_ROUTER)
        return 0;
    const char *const attention = strstr(layer->gguf_module, "attn_");
    for (size_t i = 0; attention && i < COUNT_OF(known); i++)
        if (strcmp(attention, known[i].ending) == 0)
            return known[i].places;
    if (attention || strstr(layer->module, "attn."))
        return PLACE_OTHER_ATTENTION;
    if (strstr(layer->gguf_module, "ffn_down"))
        return PLACE_MLP_OUTPUT;
    return strstr(layer->gguf_module, "ffn_") || layer->role == ROLE_EXPERT ? PLACE_MLP_INPUT : 0;
}

bool block_is_encoders(const struct model *model, const struct model_layer *layer)
{
    struct block_design design;
    return model_layer_is_main(layer) && (strstr(layer->module, "encoder.") ||
                                          (block_design_of(model, &design, &(struct error){""}) &&
                                           design.features & BIDIRECTIONAL));
}
