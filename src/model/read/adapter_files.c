#include "model/read/adapter_files.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/read/hub_folder.h"

static const char config_name[] = "adapter_config.json";
static const char *const usual_names[] = {"adapter_model.safetensors", "adapters.safetensors",
                                          "pytorch_lora_weights.safetensors"};
static const char *const old_names[] = {"adapter_model.bin", "pytorch_lora_weights.bin",
                                        "adapters.npz"};

bool adapter_files_open_weights(const char *path, struct tensor_file *file, struct error *error)
{
    if (!tensor_file_open(path, file, error))
        return false;
    const char *const type = gguf_text(file->metadata, "general.type");
    const char *const method = gguf_text(file->metadata, "adapter.type");
    if (!file->is_gguf)
        return true;
    if (!type[0] || strcmp(type, "model") == 0)
        return FAIL(error, "this GGUF holds a model, not an adapter: give it as --model");
    if (strcmp(type, "adapter") != 0)
        return FAIL(error, "its general.type is '%.40s', not 'adapter': give a LoRA adapter's GGUF",
                    type);
    return strcmp(method, "lora") == 0 ||
           FAIL(error, "its adapter.type is '%.40s': only LoRA adapters are read" TRY_TARGETS,
                method);
}

static bool find_any(const char *folder, const char *const *names, size_t count, struct path *found)
{
    for (size_t i = 0; i < count; i++) {
        if (hub_has_entry(folder, names[i])) {
            *found = path_join(folder, names[i]);
            return true;
        }
    }
    return false;
}

/* A whole model's weights may lie beside an adapter's config. */
static bool may_be_adapter(const char *path)
{
    const char *const name = basename(path);
    const enum file_kind kind = file_kind_by_name(name);
    return (kind == FILE_SAFETENSORS || kind == FILE_GGUF) && !text_starts_with(name, "model") &&
           !text_starts_with(name, "consolidated");
}

static bool find_in_folder(const char *given, struct adapter_files *files, struct error *error)
{
    struct path folder;
    if (!hub_resolve(given, &folder, error))
        return false;
    if (hub_has_entry(folder.text, config_name))
        files->config = path_join(folder.text, config_name);
    if (find_any(folder.text, usual_names, COUNT_OF(usual_names), &files->weights))
        return true;
    const size_t count = hub_count(folder.text, may_be_adapter, &files->weights);
    if (count > 1)
        return FAIL(error, "this folder holds %zu files of weights: give one of them", count);
    if (count == 1 || find_any(folder.text, old_names, COUNT_OF(old_names), &files->weights) ||
        files->config.text[0])
        return true;
    if (hub_has_entry(folder.text, "config.json"))
        return FAIL(error, "this folder holds a model and no adapter: give it as --model");
    return FAIL(error,
                "this folder has no %s, safetensors or GGUF file: give an adapter's own folder",
                config_name);
}

/* Given the config or the weights, finds the other in the same folder. */
static bool find_beside(const char *path, struct adapter_files *files, struct error *error)
{
    struct input_file file;
    if (!input_file_open(path, &file, error))
        return false;
    input_file_close(&file);
    const struct path folder = path_folder(path);
    const enum file_kind kind = file_kind_of(path, &file);
    struct path *const given = kind == FILE_TEXT ? &files->config : &files->weights;
    text_copy(given->text, sizeof given->text, path);
    if (kind == FILE_TEXT && strcmp(basename(path), config_name) == 0)
        find_any(folder.text, usual_names, COUNT_OF(usual_names), &files->weights);
    else if (kind == FILE_SAFETENSORS && hub_has_entry(folder.text, config_name))
        files->config = path_join(folder.text, config_name);
    return true;
}

bool adapter_files_find(const char *path, struct adapter_files *files, struct error *error)
{
    *files = (struct adapter_files){0};
    if (!(path_is_folder(path) ? find_in_folder : find_beside)(path, files, error))
        return input_file_add_path(path, error);
    const char *const file = files->weights.text[0] ? files->weights.text : files->config.text;
    bool by_folder = strcmp(basename(file), config_name) == 0;
    for (size_t i = 0; i < COUNT_OF(usual_names); i++)
        by_folder |= strcmp(basename(file), usual_names[i]) == 0;
    files->is_for_peft = strcmp(basename(file), usual_names[0]) == 0;
    hub_name(file, by_folder, files->name, sizeof files->name);
    return true;
}
