#include "model/preset.h"

#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/architecture.h"

static const struct preset {
    const char *name, *type;
    bool is_tied;
    size_t sizes[MODEL_SIZE_COUNT]; /* in the order of enum model_size */
    double rms_norm_eps, rope_theta;
    size_t window, full_interval, positions; /* the last only where they are learned */
} presets[] = {
    {"GPT2", "gpt2", true, .sizes = {768, 3072, 12, 50257, 12, 12, 64}, .positions = 1024},
    {"Qwen2.5-0.5B", "qwen2", true, .sizes = {896, 4864, 24, 151936, 14, 2, 64}, 1e-6, 1e6},
    {"Qwen2.5-7B", "qwen2", false, .sizes = {3584, 18944, 28, 152064, 28, 4, 128}, 1e-6, 1e6},
    {"Qwen3-0.6B", "qwen3", true, .sizes = {1024, 3072, 28, 151936, 16, 8, 128}, 1e-6, 1e6},
    {"Qwen3-8B", "qwen3", false, .sizes = {4096, 12288, 36, 151936, 32, 8, 128}, 1e-6, 1e6},
    {"Qwen3-30B-A3B", "qwen3_moe", false,
     .sizes = {2048, 6144, 48, 151936, 32, 4, 128, 128, 8, 768}},
    {"Llama-2-7B", "llama", false, .sizes = {4096, 11008, 32, 32000, 32, 32, 128}, 1e-5, 1e4},
    {"Llama-3-8B", "llama", false, .sizes = {4096, 14336, 32, 128256, 32, 8, 128}, 1e-5, 5e5},
    {"Llama-3.1-8B", "llama", false, .sizes = {4096, 14336, 32, 128256, 32, 8, 128}, 1e-5, 5e5},
    {"Llama-3.2-1B", "llama", true, .sizes = {2048, 8192, 16, 128256, 32, 8, 64}, 1e-5, 5e5},
    {"Llama-3.2-3B", "llama", true, .sizes = {3072, 8192, 28, 128256, 24, 8, 128}, 1e-5, 5e5},
    {"Mistral-7B", "mistral", false, .sizes = {4096, 14336, 32, 32000, 32, 8, 128}, 1e-5, 1e4},
    {"Mixtral-8x7B", "mixtral", false, .sizes = {4096, 14336, 32, 32000, 32, 8, 128, 8, 2}},
    {"Gemma-2-2B", "gemma2", true, .sizes = {2304, 9216, 26, 256000, 8, 4, 256}, .window = 4096, 2},
    {"Gemma-3-4B", "gemma3", true,
     .sizes = {2560, 10240, 34, 262208, 8, 4, 256, [SIZE_VISION_HIDDEN] = 1152, 4304, 27},
     .window = 1024, 6},
    {"Phi-3-mini", "phi3", false, .sizes = {3072, 8192, 32, 32064, 32, 32, 96}, .window = 2047},
};

const size_t preset_count = COUNT_OF(presets);

const char *preset_name(size_t index)
{
    return presets[index].name;
}

void preset_build(size_t index, struct model *model)
{
    const struct preset *const preset = &presets[index];
    const struct architecture *const architecture = architecture_find(preset->type);
    *model = (struct model){.is_tied = preset->is_tied,
                            .rms_norm_eps = preset->rms_norm_eps,
                            .rope_theta = preset->rope_theta};
    model->has_attention_bias = model->has_mlp_bias = architecture->traits & BIASED;
    text_copy(model->name, sizeof model->name, preset->name);
    memcpy(model->sizes, preset->sizes, sizeof model->sizes);
    model->positions = preset->positions;
    model_set_window(model, preset->window, preset->full_interval);
    architecture_build(architecture, model);
}

bool preset_find(const char *name, size_t *index)
{
    const char *names[COUNT_OF(presets)];
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        names[i] = presets[i].name;
        /* A published name may contain ours: Meta-Llama-3-8B-Instruct. */
        if (strcasestr(name, names[i])) {
            *index = i;
            return strcasecmp(name, names[i]) == 0;
        }
    }
    *index = text_nearest(name, names, COUNT_OF(names));
    return false;
}
