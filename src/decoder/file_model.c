/* Finds a model's tensors. file_steps.c computes with them. */
#include "decoder/file_model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "base/text.h"
#include "decoder/saved_tensors.h"
#include "model/read/stated.h"

/* In transformers, after the base model's prefix; and in a GGUF. */
struct names {
    const char *usual, *gguf;
};

static const struct names layer_names[PROJECTION_COUNT] = {
    {"layers.N.self_attn.q_proj", "blk.N.attn_q"},
    {"layers.N.self_attn.k_proj", "blk.N.attn_k"},
    {"layers.N.self_attn.v_proj", "blk.N.attn_v"},
    {"layers.N.self_attn.o_proj", "blk.N.attn_output"},
    {"layers.N.mlp.gate_proj", "blk.N.ffn_gate"},
    {"layers.N.mlp.up_proj", "blk.N.ffn_up"},
    {"layers.N.mlp.down_proj", "blk.N.ffn_down"},
    {"lm_head", "output"},
};

static const struct names norm_names[NORM_COUNT] = {
    [NORM_ATTENTION] = {"layers.N.input_layernorm", "blk.N.attn_norm"},
    [NORM_MLP] = {"layers.N.post_attention_layernorm", "blk.N.ffn_norm"},
    [NORM_QUERY] = {"layers.N.self_attn.q_norm", "blk.N.attn_q_norm"},
    [NORM_KEY] = {"layers.N.self_attn.k_norm", "blk.N.attn_k_norm"},
    [NORM_FINAL] = {"norm", "output_norm"},
};

static const struct names embedding_names = {"embed_tokens", "token_embd"};

struct found_tensor {
    const struct checkpoint *checkpoint;
    const struct tensor *tensor; /* or NULL */
};

static struct found_tensor find_saved(const struct file_model *model, struct names names,
                                      size_t block, const char *ending)
{
    return (struct found_tensor){
        &model->saved->checkpoint,
        saved_tensors_take(model->saved, module_name_at(names.usual, block, 0).text, ending)};
}

/* The adapter's own copy wins. */
static struct found_tensor find_tensor(const struct file_model *model, struct names names,
                                       size_t block, const char *ending)
{
    const struct checkpoint *const checkpoint = &model->source.weights->checkpoint;
    const struct module_name own =
        module_name_at(checkpoint->metadata ? names.gguf : names.usual, block, 0);
    const struct found_tensor saved = find_saved(model, names, block, ending);
    const struct tensor *const bare = checkpoint_find(checkpoint, own.text, ending);
    struct module_name prefixed;
    text_format(prefixed.text, sizeof prefixed.text, "model.%s", own.text);
    return saved.tensor
               ? saved
               : (struct found_tensor){
                     checkpoint, bare ? bare : checkpoint_find(checkpoint, prefixed.text, ending)};
}

/* Leaves `*values` NULL if there is no such tensor. The caller frees it even on failure. */
static bool read_floats(struct found_tensor found, size_t rows, size_t columns,
                        struct row_order order, float **values, struct error *error)
{
    struct matrix_layout layout;
    if (!found.tensor)
        return true;
    if (!matrix_layout_of(found.checkpoint, found.tensor, columns, rows, &layout, error))
        return false;
    if (found.checkpoint->metadata)
        layout.order = order;
    *values = error_calloc(rows * columns * sizeof **values, error);
    return *values && matrix_read_whole(&layout, *values, error);
}

#define IN_ORDER ((struct row_order){.kind = ROWS_IN_ORDER})

/* transformers would drop it and llama.cpp might not, so there is no one right answer. */
static bool refuse_unstated(const struct tensor *tensor, struct error *error)
{
    return FAIL(error, "it has %.100s, for which its architecture and config have no place",
                tensor->name);
}

static bool may_have_bias(const struct weight_file *weights, enum projection projection)
{
    const char *const type = weights->model.type;
    const bool is_llama = strcmp(type, "llama") == 0;
    if (!weights->config || (strcmp(type, "qwen2") == 0 && projection <= PROJECT_VALUE))
        return true;
    if (projection <= PROJECT_OUTPUT)
        return (is_llama || strcmp(type, "qwen3") == 0) &&
               json_is_true(json_object_get(weights->config, "attention_bias"));
    return is_llama && projection != PROJECT_HEAD &&
           json_is_true(json_object_get(weights->config, "mlp_bias"));
}

static bool read_norm(struct file_model *model, size_t block, enum norm norm, struct error *error)
{
    const bool is_by_head = norm == NORM_QUERY || norm == NORM_KEY;
    const struct found_tensor found = find_tensor(model, norm_names[norm], block, ".weight");
    const bool is_needed = !is_by_head || strcmp(model->source.weights->model.type, "qwen3") == 0;
    if (found.tensor && !is_needed)
        return refuse_unstated(found.tensor, error);
    if (!found.tensor && is_needed)
        return FAIL(error, "it has no %s", module_name_at(norm_names[norm].usual, block, 0).text);
    return read_floats(found, 1, is_by_head ? model->spec.head_dim : model->spec.hidden, IN_ORDER,
                       &model->norms[block][norm], error);
}

/* With lora_bias, B has a bias, which the adapter's scale multiplies too. */
static bool add_adapter_bias(struct file_layer *layer, struct found_tensor found,
                             struct error *error)
{
    const size_t out = layer->layout.out;
    float *added = NULL;
    if (!found.tensor || !layer->pair)
        return true;
    if (!layer->bias)
        layer->bias = error_calloc(out * sizeof *layer->bias, error);
    const bool is_read = layer->bias && read_floats(found, 1, out, IN_ORDER, &added, error);
    if (is_read)
        floats_add_scaled(added, out, (float)layer->pair->scale, layer->bias);
    free(added);
    return is_read;
}

static bool find_layer(struct file_model *model, size_t block, enum projection projection,
                       struct error *error)
{
    struct file_layer *const layer = &model->layers[block][projection];
    const struct names names = layer_names[projection];
    const struct loraprof_weights shape = decoder_spec_weights(&model->spec, block, projection);
    const struct found_tensor saved = find_saved(model, names, block, ".weight");
    struct adapter_module module = {.in = shape.in, .out = shape.out};
    text_copy(module.module, sizeof module.module, module_name_at(names.usual, block, 0).text);
    if (saved.tensor ? !matrix_layout_of(saved.checkpoint, saved.tensor, shape.in, shape.out,
                                         &layer->layout, error)
                     : weight_file_find(model->source.weights, &module, &layer->layout, error) !=
                           LOOKUP_FOUND)
        return false;
    const struct found_tensor bias = find_tensor(model, names, block, ".bias");
    if (bias.tensor && !may_have_bias(model->source.weights, projection))
        return refuse_unstated(bias.tensor, error);
    return read_floats(bias, shape.out, 1, layer->layout.order, &layer->bias, error) &&
           add_adapter_bias(layer, find_saved(model, names, block, ".lora_B.bias"), error);
}

static bool open_embedding(struct file_model *model, struct error *error)
{
    const size_t hidden = model->spec.hidden, vocabulary = model->spec.vocabulary;
    const struct found_tensor found = find_tensor(model, embedding_names, 0, ".weight");
    struct matrix_layout layout;
    if (!found.tensor)
        return FAIL(error, "it has no %s", embedding_names.usual);
    if (!matrix_layout_of(found.checkpoint, found.tensor, hidden, vocabulary, &layout, error) ||
        !matrix_reader_open(&model->embedding, &layout, error))
        return false;
    if (!model->source.adapter || !isfinite(model->source.adapter->embedding_scale))
        return true;
    const struct found_tensor a = find_saved(model, embedding_names, 0, ".lora_embedding_A"),
                              b = find_saved(model, embedding_names, 0, ".lora_embedding_B");
    if (!a.tensor != !b.tensor)
        return FAIL(error, "the adapter has only one of the embedding's A and B");
    model->embedding_rank = a.tensor ? a.tensor->shape[0] : 0;
    return read_floats(a, model->embedding_rank, vocabulary, IN_ORDER, &model->embedding_a,
                       error) &&
           read_floats(b, hidden, model->embedding_rank, IN_ORDER, &model->embedding_b, error);
}

static bool place_pair(struct file_model *model, const struct adapter_module *pair,
                       struct error *error)
{
    const struct weight_file *const weights = model->source.weights;
    const struct module_place place = module_name_find(&weights->model, pair->module, pair->naming);
    const enum projection projection =
        place.layer ? projection_named(place.layer->module) : PROJECTION_COUNT;
    if (projection == PROJECTION_COUNT || place.block >= model->spec.blocks ||
        !weight_file_is_own_name(weights, pair->module, pair->naming))
        return FAIL(error, "the adapter's %.100s is not a layer of the decoder", pair->module);
    const struct loraprof_weights shape = decoder_spec_weights(&model->spec, 0, projection);
    if (pair->in != shape.in || pair->out != shape.out)
        return FAIL(error, "the adapter's %.100s has another shape than the model's", pair->module);
    if (pair->is_dora && !adapter_module_has_magnitudes(pair))
        return FAIL(error, "the adapter's DoRA does not scale each output, as PEFT's does");
    struct file_layer *const layer = &model->layers[place.block][projection];
    layer->pair = pair;
    return weight_file_row_order(weights, model->source.adapter->gguf_architecture, pair,
                                 &layer->pair_order, error);
}

static bool place_adapter(struct file_model *model, struct error *error)
{
    const struct adapter *const adapter = model->source.adapter;
    if (adapter->is_conditional)
        return FAIL(error, "the adapter applies only after its invocation tokens");
    if (adapter->changes_base)
        return FAIL(error, "PEFT changes the base's weights as it loads this adapter");
    for (size_t i = 0; i < adapter->pair_count; i++)
        if (!place_pair(model, &adapter->pairs[i], error))
            return false;
    return saved_tensors_open(adapter, model->saved, error);
}

static bool find_tensors(struct file_model *model, struct error *error)
{
    bool ok = open_embedding(model, error) && read_norm(model, 0, NORM_FINAL, error) &&
              find_layer(model, 0, PROJECT_HEAD, error);
    for (size_t block = 0; block < model->spec.blocks; block++) {
        for (enum norm norm = 0; ok && norm < NORM_FINAL; norm++)
            ok = read_norm(model, block, norm, error);
        for (enum projection projection = 0; ok && projection < PROJECT_HEAD; projection++)
            ok = find_layer(model, block, projection, error);
    }
    return ok && saved_tensors_check_taken(model->saved, error);
}

struct file_model *file_model_open(struct file_model_source source, size_t tokens,
                                   struct error *error)
{
    const struct model *const described = &source.weights->model;
    if (!described->is_llama_decoder) {
        error_format(error, "it is a %s model, and only Llama, Mistral, Qwen2 and Qwen3 are run",
                     described->type);
        return NULL;
    }
    struct file_model *const model = error_calloc(sizeof *model, error);
    if (!model)
        return NULL;
    model->source = source;
    model->saved = error_calloc(sizeof *model->saved, error);
    if (model->saved && decoder_spec_set_model(&model->spec, described, error) &&
        attention_settings_read(source.weights, tokens, &model->attention, error) &&
        (!source.adapter || place_adapter(model, error)) && find_tensors(model, error))
        return model;
    file_model_close(model);
    return NULL;
}

void file_model_close(struct file_model *model)
{
    if (!model)
        return;
    for (size_t block = 0; block < model->spec.blocks; block++) {
        for (enum projection projection = 0; projection < PROJECTION_COUNT; projection++)
            free(model->layers[block][projection].bias);
        for (enum norm norm = 0; norm < NORM_COUNT; norm++)
            free(model->norms[block][norm]);
    }
    matrix_reader_close(&model->embedding);
    free(model->embedding_a);
    free(model->embedding_b);
    if (model->saved)
        saved_tensors_close(model->saved);
    free(model->saved);
    free(model);
}

bool file_model_has_same_sizes(const struct file_model *model, const struct file_model *other)
{
    const struct decoder_spec *const a = &model->spec, *const b = &other->spec;
    return a->hidden == b->hidden && a->intermediate == b->intermediate && a->blocks == b->blocks &&
           a->vocabulary == b->vocabulary && a->heads == b->heads && a->kv_heads == b->kv_heads &&
           a->head_dim == b->head_dim;
}

bool file_model_has_same_norms(const struct file_model *model, const struct file_model *other)
{
    for (size_t block = 0; block < model->spec.blocks; block++) {
        for (enum norm norm = NORM_ATTENTION; norm <= NORM_MLP; norm++) {
            const float *const a = model->norms[block][norm], *const b = other->norms[block][norm];
            for (size_t i = 0; i < model->spec.hidden; i++)
                if (fabsf(a[i] - b[i]) > 0x1.2p-8f * fmaxf(fabsf(a[i]), fabsf(b[i])) + 0x1p-24f)
                    return false;
        }
    }
    return true;
}

uint32_t file_model_first_token(const struct file_model *model)
{
    const struct weight_file *const weights = model->source.weights;
    const json_t *const stated =
        weights->config ? CONFIG_VALUE(weights->config, "bos_token_id", "eos_token_id")
                        : CONFIG_VALUE(weights->checkpoint.metadata, "tokenizer.ggml.bos_token_id",
                                       "tokenizer.ggml.eos_token_id");
    return stated_size(stated) < model->spec.vocabulary ? (uint32_t)stated_size(stated) : 0;
}
