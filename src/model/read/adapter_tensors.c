#include "model/read/adapter_tensors.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/json_file.h"
#include "model/gguf_names.h"
#include "model/module_name.h"
#include "model/read/adapter_stacks.h"
#include "model/read/peft_loading.h"
#include "model/read/stored_roles.h"
#include "model/read/tensor_values.h"

/* Modules whose update is zero, and the first of them. */
struct zero_updates {
    size_t count;
    struct module_name first;
    const char *cause;
};

struct reader {
    struct tensor_file *file;
    struct adapter_config *config;
    /* A pipeline's component, as "unet.". diffusers prefixes module names and settings with it. */
    struct module_name component;
    struct adapter_config component_config;
    const struct model *model;
    size_t adapted[MODEL_MAX_LAYERS];
    struct stack_reader stacks;
    struct peft_loading loading;
    struct zero_updates zero;
    struct adapter *adapter;
};

static bool read_component(const json_t *settings, const char *prefix,
                           struct adapter_config *config, struct error *error)
{
    static const char *const keys[] = {"lora_alpha", "use_rslora", "alpha_pattern"};
    json_t *const own = json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        char key[MODULE_NAME_SIZE + 16];
        text_format(key, sizeof key, "%s%s", prefix, keys[i]);
        if (json_file_get(settings, key))
            json_object_set(own, keys[i], json_file_get(settings, key));
    }
    const bool ok = !json_object_get(own, keys[0]) || adapter_config_parse(own, config, error);
    json_decref(own);
    return ok;
}

/* The longest prefix of the module's name that has settings of its own, or "". */
static struct module_name component_of(const json_t *settings, const char *module)
{
    struct module_name component = {""};
    for (const char *dot = strchr(module, '.'); dot; dot = strchr(dot + 1, '.')) {
        char key[MODULE_NAME_SIZE + 16];
        text_format(key, sizeof key, "%.*s.lora_alpha", (int)(dot - module), module);
        if (json_file_get(settings, key))
            text_format(component.text, sizeof component.text, "%.*s.", (int)(dot - module),
                        module);
    }
    return component;
}

/* NaN if no config states one. */
static bool find_config_scale(struct reader *reader, const struct tensor_pair *pair, double *scale,
                              struct error *error)
{
    const bool has_config =
        reader->config->writer == (pair->writer == WRITER_MLX ? CONFIG_MLX : CONFIG_PEFT);
    *scale =
        has_config ? adapter_config_scale(reader->config, pair->module, pair->rank) : (double)NAN;
    if (has_config || !reader->file->settings)
        return true;
    const struct module_name component = component_of(reader->file->settings, pair->module);
    struct adapter_config *const config = &reader->component_config;
    if (config->writer == CONFIG_NONE || strcmp(component.text, reader->component.text) != 0) {
        adapter_config_free(config);
        reader->component = component;
        if (!read_component(reader->file->settings, component.text, config, error))
            return false;
    }
    if (config->writer != CONFIG_NONE)
        *scale = adapter_config_scale(config, pair->module + strlen(component.text), pair->rank);
    return adapter_config_check(config, error);
}

/* For kohya and llama.cpp, an alpha of 0 or none means the rank. */
static bool find_scale(struct reader *reader, const struct tensor_pair *pair, double *scale,
                       struct error *error)
{
    const struct tensor *const alpha_tensor = pair->parts[PART_ALPHA];
    double alpha = reader->file->alpha;
    if (!alpha_tensor && pair->writer != WRITER_KOHYA && !reader->file->is_gguf)
        return find_config_scale(reader, pair, scale, error);
    if (alpha_tensor && tensor_elements(alpha_tensor) != 1)
        return FAIL(error, "%.100s is not one number: the file is damaged; save it again",
                    alpha_tensor->name);
    if (alpha_tensor &&
        !tensor_values_read_scalar(&reader->file->input, alpha_tensor->location, &alpha, error))
        return false;
    *scale = alpha == 0 ? 1 : adapter_scale(alpha, pair->rank, false);
    return fabs(alpha) <= MAX_FACTOR ||
           FAIL(error, "the alpha of %.100s is %g: it must be a number no larger than a billion",
                pair->module, alpha);
}

static bool check_fit(struct reader *reader, const struct tensor_pair *pair,
                      struct module_place place, struct error *error)
{
    const struct model_layer *const layer = place.layer;
    if (!layer || !model_layer_is_in_block(layer, place.block) ||
        place.expert + pair->count > layer->experts || place.expert >= layer->experts)
        return FAIL(error, "it has no %.100s", pair->module);
    if (pair->in != layer->in || pair->out != layer->out)
        return FAIL(error, "%.100s is %zux%zu in the adapter and %zux%zu in the model",
                    pair->module, pair->in, pair->out, layer->in, layer->out);
    size_t *const adapted = &reader->adapted[layer - reader->model->layers];
    *adapted += pair->count;
    return *adapted <= layer->count ||
           FAIL(error, "it has only %zu of %s", layer->count, layer->module);
}

/* Wraps an error that says how the adapter and the model differ. */
static bool refuse_model(const struct reader *reader, struct error *error)
{
    const struct model *const model = reader->model;
    reader->adapter->has_load_fault = true;
    return FAIL(error, "the adapter does not fit %.40s: %s; give the model that it was trained on",
                model->name, error->message);
}

/* In a tower that the model's config does not describe, or a layer that its GGUF does not keep. */
static bool is_in_unlisted_part(const struct model *model, const struct tensor_pair *pair)
{
    const struct numbered_name name = module_name_split(pair->module);
    bool runs;
    stored_layer_role(&name, false, &runs);
    if (model->is_gguf && gguf_name_is_dropped(name.generic.text)) {
        const struct model_layer *const layer =
            module_name_find(model, pair->module, NAMED_BY_TRANSFORMERS).layer;
        return !layer || layer->out != pair->out;
    }
    return (model->is_partial || model->is_gguf) && !runs;
}

static enum naming naming_of(const struct reader *reader, const struct tensor_pair *pair)
{
    if (reader->file->is_gguf)
        return NAMED_BY_GGUF;
    return pair->writer == WRITER_MLX ? NAMED_BY_MLX : NAMED_BY_TRANSFORMERS;
}

/* A classifier's width is set in training, so it need not match the base model's config. */
static struct module_place find_place(const struct reader *reader, const struct tensor_pair *pair)
{
    const struct module_place place =
        module_name_find(reader->model, pair->module, naming_of(reader, pair));
    const bool is_classifier =
        place.layer && place.layer->role == ROLE_HEAD && !place.layer->gives_logits;
    return (is_classifier && pair->out != place.layer->out) ||
                   is_in_unlisted_part(reader->model, pair)
               ? (struct module_place){0}
               : place;
}

/* Outside the blocks, an adapter may have modules that the config does not list. */
static bool place_module(struct reader *reader, const struct tensor_pair *pair,
                         struct module_place place, struct adapter_module *module,
                         struct error *error)
{
    const struct model *const model = reader->model;
    const struct module_name generic = module_name_generic(pair->module);
    const bool has_model = model->layer_count > 0 && !is_in_unlisted_part(model, pair),
               is_in_block = strcmp(generic.text, pair->module) != 0;
    if (place.layer || (has_model && is_in_block)) {
        if (!check_fit(reader, pair, place, error))
            return refuse_model(reader, error);
        *module = adapter_module_on(model, place.layer, pair->count);
        return true;
    }
    enum layer_role role = pair->is_stack ? ROLE_EXPERT : module_name_role(pair->module);
    if (has_model || (model->layer_count > 0 && role != ROLE_VISION))
        role = ROLE_OTHER;
    const bool is_timed = role != ROLE_OTHER && role != ROLE_VISION && role != ROLE_EXPERT;
    *module = (struct adapter_module){.role = role,
                                      .in = pair->in,
                                      .out = pair->out,
                                      .count = pair->count,
                                      .per_token = is_timed ? (double)pair->count : 0,
                                      .layer = ADAPTER_NO_LAYER};
    text_copy(module->module, sizeof module->module, generic.text);
    return true;
}

static void note_type(enum stored_type type, struct adapter *adapter)
{
    static const char *const names[] = {
        [STORED_F32] = "f32", [STORED_F16] = "f16", [STORED_BF16] = "bf16"};
    const bool is_alike = !adapter->type_name || adapter->type_name == names[type];
    adapter->type_name = is_alike ? names[type] : "mixed types";
}

static bool count_if_zero(struct reader *reader, const struct tensor_pair *pair, double scale,
                          struct error *error)
{
    static const char *const causes[] = {[PART_A] = "A is all zeros", [PART_B] = "B is all zeros"};
    const char *cause = scale == 0 ? "the scale is 0" : NULL;
    for (int part = PART_B; part >= PART_A && !cause; part--) {
        bool are_zero;
        if (!tensor_values_are_zero(&reader->file->input, pair->parts[part]->location,
                                    pair->parts[part]->bytes, &are_zero, error))
            return false;
        cause = are_zero ? causes[part] : NULL;
    }
    struct zero_updates *const zero = &reader->zero;
    if (cause && zero->count == 0) {
        text_copy(zero->first.text, sizeof zero->first.text, pair->module);
        zero->cause = cause;
    }
    zero->count += cause ? pair->count : 0;
    return true;
}

/* Sets where the first expert's A and B are, and the bytes from each to the next expert's. */
static void locate(const struct tensor_pair *pair, struct adapter_module *module, size_t steps[2])
{
    struct tensor_location locations[2];
    for (enum tensor_part part = PART_A; part <= PART_B; part++) {
        const struct tensor *const tensor = pair->parts[part];
        const bool is_interleaved = pair->is_stack && part == PART_B;
        const bool is_b = (part == PART_B) != (pair->is_stack && pair->is_transposed);
        locations[is_b] = tensor->location;
        locations[is_b].gap = is_interleaved ? pair->count - 1 : 0;
        steps[is_b] = tensor->bytes / (is_interleaved ? tensor_elements(tensor) : pair->count);
    }
    module->a = locations[0];
    module->b = locations[1];
    module->is_transposed = pair->is_transposed;
    const struct tensor *const magnitudes = pair->parts[PART_MAGNITUDE];
    if (magnitudes && magnitudes->location.type <= STORED_BF16 && pair->count == 1 &&
        magnitudes->shape[0] == pair->out && tensor_elements(magnitudes) == pair->out)
        module->magnitudes = magnitudes->location;
}

static bool check_rank(const struct tensor_pair *pair, struct error *error)
{
    return (pair->rank >= 1 && pair->rank <= MAX_RANK) ||
           FAIL(error, "%.100s has rank %zu: ranks go from 1 to %d" TRY_TARGETS, pair->module,
                pair->rank, MAX_RANK);
}

static bool add_pair(void *context, const struct tensor_pair *stored, struct error *error)
{
    struct reader *const reader = context;
    struct tensor_pair own = *stored;
    const struct tensor_pair *const pair = &own;
    struct adapter_module module;
    struct module_place place = find_place(reader, pair);
    size_t steps[2];
    if ((pair->rank > 0 && !adapter_stacks_read(&reader->stacks, &own, &place, error)) ||
        !check_rank(pair, error) || !place_module(reader, pair, place, &module, error))
        return false;
    if (!peft_loading_check_pair(&reader->loading, pair, place, error)) {
        reader->adapter->has_load_fault = true;
        return false;
    }
    if (!find_scale(reader, pair, &module.scale, error))
        return false;
    module.naming = naming_of(reader, pair);
    module.is_scale_assumed = isnan(module.scale);
    if (module.is_scale_assumed)
        module.scale = pair->writer == WRITER_MLX ? MLX_SCALE : 1;
    module.rank = pair->rank;
    module.first_block = place.block;
    module.is_dora = pair->parts[PART_MAGNITUDE];
    locate(pair, &module, steps);
    module.bytes = pair->parts[PART_A]->bytes + pair->parts[PART_B]->bytes +
                   (module.is_dora ? pair->parts[PART_MAGNITUDE]->bytes : 0);
    note_type(module.a.type, reader->adapter);
    note_type(module.b.type, reader->adapter);
    reader->adapter->format = tensor_writer_names[pair->writer];
    if (!count_if_zero(reader, pair, module.scale, error) ||
        !adapter_add(reader->adapter, &module, error))
        return false;
    text_copy(module.module, sizeof module.module, pair->module);
    return adapter_add_pairs(reader->adapter, module, steps[0], steps[1], error);
}

static void warn_of_zero_updates(const struct zero_updates *zero, struct adapter *adapter)
{
    const struct adapter_totals totals = adapter_totals(adapter);
    if (zero->count == 0)
        return;
    if (zero->count == totals.modules && !totals.has_dora)
        adapter->cannot_merge = "its update B A is zero, so there is nothing to merge";
    if (zero->count < totals.modules)
        adapter_warn(adapter, "%zu of the adapter's %zu modules change nothing: in %.100s, %s",
                     zero->count, totals.modules, zero->first.text, zero->cause);
    else
        adapter_warn(adapter,
                     "In every module %s, so %s: check that it was trained, and saved afterwards",
                     zero->cause,
                     totals.has_dora || adapter->other_bytes > 0
                         ? "B A changes nothing, and only the adapter's other tensors can act"
                         : "the adapter changes nothing");
}

bool adapter_tensors_apply(struct tensor_file *file, bool is_for_peft,
                           struct adapter_config *config, const struct model *model,
                           struct adapter *adapter, struct error *error)
{
    struct reader reader = {.file = file,
                            .config = config,
                            .model = model,
                            .stacks = {file, config, .model = model},
                            .loading = {is_for_peft, config, .model = model},
                            .adapter = adapter};
    const bool ok = tensor_pairs_visit(file, add_pair, &reader, adapter, error);
    adapter_config_free(&reader.component_config);
    adapter->base_weights = model->weights;
    for (size_t i = 0; i < file->count; i++)
        adapter->adapts_embedding |= strstr(file->tensors[i].name, "lora_embedding_A") != NULL;
    adapter->embedding_scale =
        config->writer == CONFIG_PEFT
            ? adapter_config_scale(config, model->embedding,
                                   adapter_config_rank(config, model->embedding))
            : (double)NAN;
    if (!adapter_config_check(config, error) || !ok)
        return false;
    if (model->layer_count > 0 && adapter->modules[0].layer == ADAPTER_NO_LAYER) {
        error_format(error, "it has no %.100s", adapter->modules[0].module);
        return refuse_model(&reader, error);
    }
    warn_of_zero_updates(&reader.zero, adapter);
    text_copy(adapter->gguf_architecture, sizeof adapter->gguf_architecture,
              gguf_text(file->metadata, "general.architecture"));
    const bool is_loaded = peft_loading_finish(&reader.loading, file, adapter, error);
    adapter->has_load_fault |= !is_loaded;
    return is_loaded;
}
