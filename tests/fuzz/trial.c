#include "fuzz/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"
#include "model/read/model_source.h"
#include "model/read/tensor_values.h"
#include "workloads/problem.h"

#define FIXTURE_MODEL SOURCE_DIR "/tests/data/models/written/dora/config.json"

#define FIXTURE_ADAPTER SOURCE_DIR "/tests/data/models/written/dora"

enum { MOST_VALUES = 4096, MOST_MODULES = 2000, DATA_BYTES = 40000 };

void trial_hold(bool holds, const char *condition)
{
    if (holds)
        return;
    fprintf(stderr, "This does not hold: %s\n", condition);
    abort();
}

struct path trial_save(const char *folder, const char *name, const void *start, size_t start_size,
                       const uint8_t *data, size_t size)
{
    const struct path path = path_join(folder, name);
    unlink(path.text);
    FILE *const file = fopen(path.text, "we");
    HOLD(file);
    HOLD(fwrite(start, 1, start_size, file) == start_size);
    HOLD(size == 0 || fwrite(data, 1, size, file) == size);
    HOLD(fclose(file) == 0);
    return path;
}

static bool is_shape(size_t in, size_t out)
{
    return size_min(in, out) >= 1 && size_max(in, out) <= MAX_DIMENSION;
}

static void check_module(const struct adapter *adapter, const struct adapter_module *module,
                         const struct model *model)
{
    HOLD(is_shape(module->in, module->out) && module->rank >= 1 && module->rank <= MAX_RANK);
    HOLD(isfinite(module->scale) && module->count >= 1);
    HOLD(module->per_token >= 0 && module->per_token <= (double)module->count);
    if (module->layer != ADAPTER_NO_LAYER) {
        const struct model_layer *const layer = &model->layers[module->layer];
        HOLD(module->layer < model->layer_count && module->count <= layer->count);
        HOLD(module->in == layer->in && module->out == layer->out);
    }
    if (!adapter->has_tensors || module->rank * size_max(module->in, module->out) > MOST_VALUES)
        return;
    /* Exactly as large as promised, so that the sanitizer sees any write past them. */
    float *const a = malloc(module->rank * module->in * sizeof *a);
    float *const b = malloc(module->rank * module->out * sizeof *b);
    struct error error;
    HOLD(a && b);
    HOLD(tensor_values_read_module(adapter->file.text, module, a, b, &error) ||
         strstr(error.message, "NaN"));
    free(a);
    free(b);
}

/* The model's modules, or 0 on failure. */
static size_t load(struct model_words words, bool *is_read)
{
    struct model model;
    struct adapter adapter;
    struct error error = {""};
    if (!model_source_load(&words, &model, &adapter, &error)) {
        HOLD(error.message[0] && !strchr(error.message, '\n') && !adapter.modules);
        return 0;
    }
    HOLD(model.layer_count <= MODEL_MAX_LAYERS && (!words.adapter || adapter.module_count > 0));
    for (size_t i = 0; i < model.layer_count; i++) {
        const struct model_layer *const layer = &model.layers[i];
        HOLD(is_shape(layer->in, layer->out) && layer->count >= 1 &&
             layer->per_token <= layer->count);
        HOLD(!layer->type_name || (layer->bytes > 0 && model.weights.text[0]));
    }
    HOLD(!model.weights.text[0] || (isfinite(model_bytes_per_token(&model)) && model.name[0]));
    for (size_t i = 0; i < adapter.module_count; i++)
        check_module(&adapter, &adapter.modules[i], &model);
    adapter_free(&adapter);
    *is_read = true;
    return model_modules(&model);
}

static bool load_model(const char *path)
{
    bool is_read = false;
    const size_t modules = load((struct model_words){.model = path}, &is_read);
    if (modules > 0 && modules <= MOST_MODULES) {
        load((struct model_words){.model = path, .targets = "all-linear"}, &is_read);
        load((struct model_words){.model = path, .adapter = FIXTURE_ADAPTER}, &is_read);
    }
    return is_read;
}

/* As an adapter's, and as a model's. */
static bool load_weights(const struct path *path)
{
    bool is_read = false;
    load((struct model_words){.adapter = path->text}, &is_read);
    if (is_read)
        load((struct model_words){.model = FIXTURE_MODEL, .adapter = path->text}, &is_read);
    return load_model(path->text) || is_read;
}

/* A bare header gets its length and some data, so that a change of its size need not spoil it. */
bool trial_safetensors(const char *folder, const uint8_t *data, size_t size)
{
    const bool is_bare = size > 0 && data[0] == '{';
    uint8_t length[8];
    for (size_t i = 0; i < sizeof length; i++)
        length[i] = (uint8_t)(size >> (8 * i));
    const struct path path = trial_save(folder, "adapter_model.safetensors", length,
                                        is_bare ? sizeof length : 0, data, size);
    HOLD(!is_bare || truncate(path.text, (off_t)(size + DATA_BYTES)) == 0);
    return load_weights(&path);
}

bool trial_gguf(const char *folder, const uint8_t *data, size_t size)
{
    const struct path path = trial_save(folder, "trial.gguf", "", 0, data, size);
    return load_weights(&path);
}

bool trial_config(const char *folder, const uint8_t *data, size_t size)
{
    const struct path path = trial_save(folder, "trial.json", "", 0, data, size);
    bool is_read = false;
    const size_t modules = load((struct model_words){.model = path.text}, &is_read);
    if (modules == 0)
        load((struct model_words){.model = FIXTURE_MODEL, .adapter = path.text}, &is_read);
    else if (modules <= MOST_MODULES)
        load((struct model_words){.model = path.text, .targets = "all-linear"}, &is_read);
    return is_read;
}

bool trial_folder(const char *folder, const uint8_t *data, size_t size)
{
    static const char header[] = "{\"model.embed_tokens.weight\":{\"dtype\":\"F16\",\"shape\":[9,8]"
                                 ",\"data_offsets\":[0,144]},"
                                 "\"model.layers.0.q_proj.weight\":{\"dtype\":\"U32\",\"shape\":[8,"
                                 "1],\"data_offsets\":[144,176]},"
                                 "\"model.layers.0.q_proj.scales\":{\"dtype\":\"F16\",\"shape\":[8,"
                                 "1],\"data_offsets\":[176,192]},"
                                 "\"model.layers.0.experts.down\":{\"dtype\":\"F16\",\"shape\":[3,"
                                 "2,8],\"data_offsets\":[192,288]}}";
    const uint64_t length = strlen(header);
    const struct path own = path_join(folder, "model");
    mkdir(own.text, 0700);
    const struct path shard = trial_save(own.text, "part.safetensors", &length, sizeof length,
                                         (const uint8_t *)header, length);
    HOLD(truncate(shard.text, DATA_BYTES) == 0);
    trial_save(own.text, "config.json", "", 0, data, size);
    const bool is_read = load_model(shard.text);
    const struct path index =
        trial_save(own.text, "model.safetensors.index.json", "", 0, data, size);
    return load_model(index.text) || is_read;
}
