#include "model/read/model_config.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "io/input_file.h"
#include "io/json_file.h"
#include "model/read/hub_folder.h"
#include "model/read/model_sizes.h"

static const char config_name[] = "config.json";

static bool find_in_folder(const char *folder, struct path *file, struct error *error)
{
    struct path files;
    if (access(folder, X_OK) != 0)
        return FAIL(error, "%s", strerror(errno));
    if (hub_has_entry(folder, config_name))
        text_copy(files.text, sizeof files.text, folder);
    else if (!hub_resolve(folder, &files, error))
        return false;
    *file = path_join(files.text, config_name);
    if (hub_has_entry(files.text, config_name))
        return true;
    if (hub_has_entry(files.text, "adapter_config.json"))
        return FAIL(error, "this folder holds an adapter and no config.json: give it as --adapter");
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
    return FAIL(
        error,
        "this is an adapter's config, which holds no layer sizes: give it as --adapter, and "
        "as --model the config.json of %.120s",
        base && base[0] ? base : "its base model");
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
        char known[240];
        architecture_list(known, sizeof known);
        return FAIL(error,
                    "unknown model_type '%.40s': give its layers with --dim INxOUT (known: %s)",
                    type, known);
    }
    if (!model_sizes_read(config, architecture, model, error))
        return false;
    architecture_build(architecture, model);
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
        return input_file_add_path(path, error);
    *model = (struct model){0};
    hub_name(file.text, strcmp(basename(file.text), config_name) == 0, model->name,
             sizeof model->name);
    json_t *const config = json_file_read(file.text, error);
    const bool ok = config && read_model(config, model, error);
    json_decref(config);
    return ok || input_file_add_path(file.text, error);
}
