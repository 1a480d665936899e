#include "model/read/adapter_tensors.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/json_file.h"
#include "model/module_name.h"
#include "model/read/peft_loading.h"
#include "model/read/tensor_values.h"

/* Modules whose update is zero, and the first of them. */
struct idle_modules {
    size_t count;
    struct module_name first;
    const char *cause;
};

struct reading {
    struct tensor_file *file;
    struct adapter_config *config;
    /* The part of a pipeline, as "unet.": diffusers starts its modules' and settings' names so. */
    struct module_name component;
    struct adapter_config component_config;
    const struct model *model;
    size_t adapted[MODEL_MAX_LAYERS];
    struct peft_loading loading;
    struct idle_modules idle;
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
    const bool understood =
        !json_object_get(own, keys[0]) || adapter_config_parse(own, config, error);
    json_decref(own);
    return understood;
}

/* The longest start of the module's name that has settings of its own, or nothing. */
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
static bool find_config_scale(struct reading *reading, const struct tensor_pair *pair,
                              double *scale, struct error *error)
{
    *scale = (double)NAN;
    if (reading->config->writer == (pair->writer == WRITER_MLX ? CONFIG_MLX : CONFIG_PEFT))
        return adapter_config_scale(reading->config, pair->module, pair->rank, scale, error);
    if (!reading->file->settings)
        return true;
    const struct module_name component = component_of(reading->file->settings, pair->module);
    struct adapter_config *const config = &reading->component_config;
    if (config->writer == CONFIG_NONE || strcmp(component.text, reading->component.text) != 0) {
        adapter_config_free(config);
        reading->component = component;
        if (!read_component(reading->file->settings, component.text, config, error))
            return false;
    }
    return config->writer == CONFIG_NONE ||
           adapter_config_scale(config, pair->module + strlen(component.text), pair->rank, scale,
                                error);
}

/* For kohya and llama.cpp, an alpha of 0 or none means the rank. */
static bool find_scale(struct reading *reading, const struct tensor_pair *pair, double *scale,
                       struct error *error)
{
    const struct tensor *const stored = pair->parts[PART_ALPHA];
    double alpha = reading->file->alpha;
    if (!stored && pair->writer != WRITER_KOHYA && !reading->file->is_gguf)
        return find_config_scale(reading, pair, scale, error);
    if (stored && tensor_elements(stored) != 1)
        return FAIL(error, "%.100s is not one number: the file is damaged", stored->name);
    if (stored && !tensor_values_read_scalar(&reading->file->input, stored->stored, &alpha, error))
        return false;
    *scale = alpha == 0 ? 1 : adapter_scale(alpha, pair->rank, false);
    return fabs(alpha) <= MAX_FACTOR ||
           FAIL(error, "the alpha of %.100s is %g: it must be a number, of a billion at most",
                pair->module, alpha);
}

static bool check_fit(struct reading *reading, const struct tensor_pair *pair,
                      struct module_place place, struct error *error)
{
    const struct model_layer *const layer = place.layer;
    if (!layer || !model_has_in_block(reading->model, layer, place.block) ||
        place.expert + pair->count > layer->experts || place.expert >= layer->experts)
        return FAIL(error, "it has no %.100s", pair->module);
    if (pair->in != layer->in || pair->out != layer->out)
        return FAIL(error, "%.100s is %zux%zu in the adapter and %zux%zu in the model",
                    pair->module, pair->in, pair->out, layer->in, layer->out);
    size_t *const adapted = &reading->adapted[layer - reading->model->layers];
    *adapted += pair->count;
    return *adapted <= layer->count ||
           FAIL(error, "it has only %zu of %s", layer->count, layer->module);
}

/* Completes an error that says how they differ. */
static bool refuse_model(const struct model *model, struct error *error)
{
    return FAIL(error, "the adapter does not fit %.40s: %s; give the model that it was trained on",
                model->name, error->message);
}

/* A classifier is as wide as its trainer chose, whatever the base model's config says. */
static struct module_place find_place(const struct reading *reading, const struct tensor_pair *pair)
{
    const enum naming naming = pair->writer == WRITER_MLX ? NAMED_BY_MLX : NAMED_BY_TRANSFORMERS;
    const struct module_place place = module_name_find(
        reading->model, pair->module, reading->file->is_gguf ? NAMED_BY_GGUF : naming);
    const bool is_classifier =
        place.layer && place.layer->role == ROLE_HEAD && !place.layer->gives_logits;
    return is_classifier && pair->out != place.layer->out ? (struct module_place){0} : place;
}

/* Outside the blocks, an adapter may have modules that the config does not list. */
static bool place_module(struct reading *reading, const struct tensor_pair *pair,
                         struct module_place place, struct adapter_module *module,
                         struct error *error)
{
    const struct model *const model = reading->model;
    const struct module_name form = module_name_form(pair->module);
    const bool has_model = model->layer_count > 0,
               is_in_block = strcmp(form.text, pair->module) != 0;
    if (place.layer || (has_model && is_in_block)) {
        if (!check_fit(reading, pair, place, error))
            return refuse_model(model, error);
        *module = adapter_module_on(model, place.layer, pair->count);
        return true;
    }
    const enum layer_role role = has_model ? ROLE_OTHER : module_name_role(pair->module);
    const bool is_timed = role != ROLE_OTHER && role != ROLE_VISION && role != ROLE_EXPERT;
    *module = (struct adapter_module){.role = role,
                                      .in = pair->in,
                                      .out = pair->out,
                                      .count = pair->count,
                                      .per_token = is_timed ? (double)pair->count : 0,
                                      .layer = ADAPTER_NO_LAYER};
    text_copy(module->module, sizeof module->module, form.text);
    return true;
}

static void note_type(enum stored_type type, struct adapter *adapter)
{
    static const char *const names[] = {
        [STORED_F32] = "f32", [STORED_F16] = "f16", [STORED_BF16] = "bf16"};
    const bool is_alike = !adapter->type_name || adapter->type_name == names[type];
    adapter->type_name = is_alike ? names[type] : "mixed types";
}

static bool note_idle(struct reading *reading, const struct tensor_pair *pair, double scale,
                      struct error *error)
{
    static const char *const causes[] = {[PART_A] = "A is all zeros", [PART_B] = "B is all zeros"};
    const char *cause = scale == 0 ? "the scale is 0" : NULL;
    for (int part = PART_B; part >= PART_A && !cause; part--) {
        bool are_zero;
        if (!tensor_values_are_zero(&reading->file->input, pair->parts[part]->stored,
                                    pair->parts[part]->bytes, &are_zero, error))
            return false;
        cause = are_zero ? causes[part] : NULL;
    }
    struct idle_modules *const idle = &reading->idle;
    if (cause && idle->count == 0) {
        text_copy(idle->first.text, sizeof idle->first.text, pair->module);
        idle->cause = cause;
    }
    idle->count += cause ? pair->count : 0;
    return true;
}

static bool take_pair(void *context, const struct tensor_pair *pair, struct error *error)
{
    struct reading *const reading = context;
    struct adapter_module module;
    const struct module_place place = find_place(reading, pair);
    if (!place_module(reading, pair, place, &module, error) ||
        !peft_loading_take(&reading->loading, pair, place, error) ||
        !find_scale(reading, pair, &module.scale, error))
        return false;
    module.is_scale_assumed = isnan(module.scale);
    if (module.is_scale_assumed)
        module.scale = pair->writer == WRITER_MLX ? MLX_SCALE : 1;
    module.rank = pair->rank;
    module.is_dora = pair->parts[PART_MAGNITUDE];
    module.a = pair->parts[PART_A]->stored;
    module.b = pair->parts[PART_B]->stored;
    module.is_transposed = pair->is_transposed;
    module.bytes = pair->parts[PART_A]->bytes + pair->parts[PART_B]->bytes +
                   (module.is_dora ? pair->parts[PART_MAGNITUDE]->bytes : 0);
    note_type(module.a.type, reading->adapter);
    note_type(module.b.type, reading->adapter);
    reading->adapter->format = tensor_writer_names[pair->writer];
    if (!note_idle(reading, pair, module.scale, error) ||
        !adapter_add(reading->adapter, &module, error))
        return false;
    text_copy(module.module, sizeof module.module, pair->module);
    return adapter_add_pairs(reading->adapter, module, pair->parts[PART_A]->bytes,
                             pair->parts[PART_B]->bytes, error);
}

static void warn_of_idle(const struct idle_modules *idle, struct adapter *adapter)
{
    const struct adapter_totals totals = adapter_totals(adapter);
    if (idle->count == 0)
        return;
    if (idle->count == totals.modules && !totals.has_dora)
        adapter->cannot_merge = "its update B A is zero, so there is nothing to merge";
    if (idle->count < totals.modules)
        adapter_warn(adapter, "%zu of the adapter's %zu modules change nothing: in %.100s, %s",
                     idle->count, totals.modules, idle->first.text, idle->cause);
    else
        adapter_warn(adapter,
                     "In every module %s, so %s: check that it was trained, and saved afterwards",
                     idle->cause,
                     totals.has_dora || adapter->other_bytes > 0
                         ? "B A changes nothing, and only the adapter's other tensors can act"
                         : "the adapter changes nothing");
}

bool adapter_tensors_apply(struct tensor_file *file, bool is_for_peft,
                           struct adapter_config *config, const struct model *model,
                           struct adapter *adapter, struct error *error)
{
    struct reading reading = {.file = file,
                              .config = config,
                              .model = model,
                              .loading = {is_for_peft, config, .model = model},
                              .adapter = adapter};
    const bool understood = tensor_pairs_visit(file, take_pair, &reading, adapter, error);
    adapter_config_free(&reading.component_config);
    if (!understood)
        return false;
    if (model->layer_count > 0 && adapter->modules[0].layer == ADAPTER_NO_LAYER) {
        error_format(error, "it has no %.100s", adapter->modules[0].module);
        return refuse_model(model, error);
    }
    warn_of_idle(&reading.idle, adapter);
    return peft_loading_finish(&reading.loading, file, adapter, error);
}
