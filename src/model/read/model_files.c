#include "model/read/model_files.h"

#include <fnmatch.h>
#include <string.h>

#include "base/sizes.h"
#include "model/read/checkpoint.h"
#include "model/read/hub_folder.h"
#include "model/read/model_config.h"
#include "model/read/model_weights.h"

static const char config_name[] = "config.json";

static bool holds_adapter(const char *path)
{
    struct tensor_file file;
    bool is_adapter = false;
    if (tensor_file_open(path, &file, &(struct error){""})) {
        size_t count = 0;
        for (size_t i = 0; i < file.count; i++)
            count += strstr(file.tensors[i].name, "lora") != NULL;
        is_adapter = 2 * count > file.count || file.count == 0;
    }
    tensor_file_close(&file);
    return is_adapter;
}

/* Adapters and a GGUF's vision tower often lie beside a model. */
static bool may_be_model(const char *path)
{
    const char *const name = basename(path);
    const enum file_kind kind = file_kind_by_name(name);
    if ((kind != FILE_SAFETENSORS && kind != FILE_GGUF) ||
        fnmatch("*@(adapter|lora_weights|mmproj|imatrix|optimizer)*", name, FNM_EXTMATCH) == 0)
        return false;
    /* One file stands for each set of shards. */
    return checkpoint_shard_number(path) ? checkpoint_is_first_shard_here(path)
                                         : !holds_adapter(path);
}

/* Counts the models in a folder, and gives one. The names that transformers opens come first. */
static size_t find_weights(const char *folder, struct path *weights)
{
    static const char *const usual[] = {"model.safetensors", "model.safetensors.index.json",
                                        "diffusion_pytorch_model.safetensors",
                                        "diffusion_pytorch_model.safetensors.index.json"};
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        *weights = path_join(folder, usual[i]);
        if (hub_has_entry(folder, usual[i]) &&
            (!checkpoint_is_index(usual[i]) || checkpoint_has_shards(weights->text)))
            return 1;
    }
    return hub_count(folder, may_be_model, weights);
}

static bool holds_model(const char *path)
{
    struct path weights;
    return path_is_folder(path) && find_weights(path, &weights) > 0;
}

static bool is_pickled_model(const char *path)
{
    return fnmatch("@(pytorch_model*.bin|consolidated*.pth)", basename(path), FNM_EXTMATCH) == 0;
}

static bool refuse_pickle(const char *path, struct error *error)
{
    error_format(error,
                 "this is a pickle, which can run code and is never loaded: save the model as "
                 "safetensors, with transformers' from_pretrained() and save_pretrained()");
    return input_file_add_path(path, error);
}

/* Damaged weights need not stop someone who only wants the sizes. */
static bool read_weights(const char *path, struct model *model, struct error *error)
{
    if (model_weights_read(path, model, error))
        return true;
    const struct path config = path_join(path_folder(path).text, config_name);
    if (!strstr(error->message, "--adapter") &&
        model_config_read(config.text, model, &(struct error){""}))
        error_format(error, "%s; or give the config.json beside it, for the sizes alone",
                     error->message);
    return false;
}

/* For a folder with no usable config and no single model, finds the step that leads to one. */
static bool refuse_folder(const char *folder, size_t models, const struct path *example,
                          struct error *error)
{
    struct path found;
    if (models > 1)
        error_format(error, "this folder holds %zu models: give one of them, such as %.100s",
                     models, basename(example->text));
    else if (hub_count(folder, is_pickled_model, &found) > 0)
        return refuse_pickle(found.text, error);
    else if (hub_has_entry(folder, "model.safetensors.index.json"))
        error_format(error, "every shard that model.safetensors.index.json lists is missing: "
                            "download them into this folder");
    else if (!hub_has_entry(folder, config_name) && hub_count(folder, holds_model, &found) > 0)
        error_format(error, "its models are in folders of their own: give one, such as %.100s",
                     basename(found.text));
    else
        return false;
    return input_file_add_path(folder, error);
}

static bool read_folder(const char *given, struct model *model, struct error *error)
{
    struct path folder, weights;
    if (!hub_resolve(given, &folder, error))
        return input_file_add_path(given, error);
    const size_t models = find_weights(folder.text, &weights);
    if (models == 1)
        return read_weights(weights.text, model, error);
    if (!model_config_read(given, model, error))
        return refuse_folder(folder.text, models, &weights, error);
    if (models > 1)
        model_warn(model,
                   "Only config.json is used, as the folder holds %zu models: give one of them, "
                   "such as %.100s, for its own number types",
                   models, basename(weights.text));
    return true;
}

bool model_files_read(const char *path, struct model *model, struct error *error)
{
    struct input_file file;
    if (path_is_folder(path))
        return read_folder(path, model, error);
    if (!input_file_open(path, &file, error))
        return input_file_add_path(path, error);
    input_file_close(&file);
    const enum file_kind kind = file_kind_of(path, &file);
    if (kind == FILE_PICKLE)
        return refuse_pickle(path, error);
    if (kind != FILE_TEXT || checkpoint_is_index(path))
        return read_weights(path, model, error);
    return model_config_read(path, model, error) ||
           (strcmp(basename(path), config_name) == 0 &&
            read_folder(path_folder(path).text, model, error));
}
