#include "formats/model_config.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "formats/hub_folder.h"
#include "formats/input_file.h"
#include "formats/json_file.h"
#include "model/architecture.h"
#include "workloads/problem.h"

static const char config_name[] = "config.json";

static const char *const size_keys[MODEL_SIZE_COUNT] = {
    [SIZE_HIDDEN] = "hidden_size",        [SIZE_INTERMEDIATE] = "intermediate_size",
    [SIZE_BLOCKS] = "num_hidden_layers",  [SIZE_VOCABULARY] = "vocab_size",
    [SIZE_HEADS] = "num_attention_heads", [SIZE_KV_HEADS] = "num_key_value_heads",
    [SIZE_HEAD_DIM] = "head_dim",
};

static bool find_in_folder(const char *folder, struct path *file, struct error *error)
{
    struct path files;
    if (access(folder, X_OK) != 0)
        return FAIL(error, "%s", strerror(errno));
    if (hub_holds(folder, config_name))
        text_copy(files.text, sizeof files.text, folder);
    else if (!hub_resolve(folder, &files, error))
        return false;
    *file = path_join(files.text, config_name);
    if (hub_holds(files.text, config_name))
        return true;
    if (hub_holds(files.text, "adapter_config.json"))
        return FAIL(error, "this folder holds an adapter and no config.json: give its base model");
    return FAIL(error,
                "this folder has no config.json: give a model's folder, or sizes with --dim");
}

static bool explain_missing_type(const json_t *config, struct error *error)
{
    if (!json_object_get(config, "peft_type") && !json_object_get(config, "target_modules") &&
        !json_object_get(config, "lora_parameters"))
        return FAIL(error,
                    "no model_type is named: give a model's config.json, or sizes with --dim");
    const char *const base = json_string_value(json_object_get(config, "base_model_name_or_path"));
    return FAIL(error,
                "this is an adapter's config, which holds no layer sizes: give the "
                "config.json of %.120s",
                base && base[0] ? base : "its base model");
}

static bool refuse_size(const char *key, const json_t *value, struct error *error)
{
    char shown[64] = "not a number";
    if (json_is_number(value))
        text_format(shown, sizeof shown, "%.15g", json_number_value(value));
    else if (json_is_string(value))
        text_format(shown, sizeof shown, "the text \"%.32s\"", json_string_value(value));
    return FAIL(error, "%s is %s: it must be a whole number from 1 to %d", key, shown,
                MAX_DIMENSION);
}

/* Leaves the size as it is if the key is absent or null. */
static bool read_size(const json_t *section, const char *key, size_t *size, struct error *error)
{
    const json_t *const value = json_object_get(section, key);
    if (!value || json_is_null(value))
        return true;
    const double number = json_number_value(value);
    if (number < 1 || number > MAX_DIMENSION || number != floor(number))
        return refuse_size(key, value, error);
    *size = (size_t)number;
    return true;
}

/* Fills in the two sizes that follow from the others where nothing states them. */
static bool derive_sizes(const json_t *section, size_t *sizes, struct error *error)
{
    const size_t hidden = sizes[SIZE_HIDDEN], heads = sizes[SIZE_HEADS];
    /* Here alone null differs from absent: it asks for a key and a value for every head. */
    if (!sizes[SIZE_KV_HEADS] || json_is_null(json_object_get(section, size_keys[SIZE_KV_HEADS])))
        sizes[SIZE_KV_HEADS] = heads;
    if (sizes[SIZE_HEAD_DIM] || !heads)
        return true;
    sizes[SIZE_HEAD_DIM] = hidden / heads;
    return hidden % heads == 0 ||
           FAIL(error, "hidden_size %zu is no multiple of num_attention_heads %zu: add head_dim",
                hidden, heads);
}

static bool read_sizes(const json_t *config, const struct architecture *architecture, size_t *sizes,
                       struct error *error)
{
    const json_t *const section =
        architecture->section ? json_object_get(config, architecture->section) : config;
    if (!json_is_object(section))
        return FAIL(error, "%s is missing, where a %s model keeps its sizes", architecture->section,
                    architecture->type);
    for (size_t i = 0; i < MODEL_SIZE_COUNT; i++) {
        sizes[i] = architecture->defaults[i];
        if (!read_size(section, size_keys[i], &sizes[i], error))
            return false;
    }
    if (!derive_sizes(section, sizes, error))
        return false;
    for (size_t i = 0; i < MODEL_SIZE_COUNT; i++)
        if (!sizes[i])
            return FAIL(error, "%s is missing: add it, or give sizes with --dim", size_keys[i]);
    return true;
}

static bool check_widths(const struct model *model, struct error *error)
{
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        if (layer->in > MAX_DIMENSION || layer->out > MAX_DIMENSION)
            return FAIL(error, "%s would be %zux%zu, and dimensions are limited to %d",
                        layer->module, layer->in, layer->out, MAX_DIMENSION);
    }
    return true;
}

static bool read_model(const json_t *config, struct model *model, struct error *error)
{
    const char *const type = json_string_value(json_object_get(config, "model_type"));
    if (!type)
        return explain_missing_type(config, error);
    const struct architecture *const architecture = architecture_find(type);
    if (!architecture) {
        char known[160];
        architecture_list(known, sizeof known);
        return FAIL(error,
                    "unknown model_type '%.40s': give its layers with --dim INxOUT (known: %s)",
                    type, known);
    }
    size_t sizes[MODEL_SIZE_COUNT];
    if (!read_sizes(config, architecture, sizes, error))
        return false;
    architecture_build(architecture, sizes, model);
    return check_widths(model, error);
}

bool model_config_read(const char *path, struct model *model, struct error *error)
{
    struct path file;
    if (!path[0])
        return FAIL(error, "the model's path is empty: give a config.json or its folder");
    if (!path_is_folder(path))
        text_copy(file.text, sizeof file.text, path);
    else if (!find_in_folder(path, &file, error))
        return input_file_blame(path, error);
    json_t *const config = json_file_read(file.text, error);
    const bool understood = config && read_model(config, model, error);
    json_decref(config);
    return understood || input_file_blame(file.text, error);
}
