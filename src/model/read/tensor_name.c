#include "model/read/tensor_name.h"

#include <fnmatch.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

const char *const tensor_writer_names[WRITER_COUNT] = {
    [WRITER_PEFT] = "PEFT", [WRITER_KOHYA] = "kohya", [WRITER_DIFFUSERS] = "diffusers",
    [WRITER_MLX] = "MLX",   [WRITER_GGUF] = "GGUF",
};

/* A tensor's name is the module's name, then the marker, then text that matches the glob. */
static const struct ending {
    const char *marker, *glob;
    enum tensor_part part;
    enum tensor_writer writer;
} endings[] = {
    {".lora_A.", "*weight", PART_A, WRITER_PEFT},
    {".lora_B.", "*weight", PART_B, WRITER_PEFT},
    {".lora_magnitude_vector", "*", PART_MAGNITUDE, WRITER_PEFT},
    {".lora_down.", "weight", PART_A, WRITER_KOHYA},
    {".lora_up.", "weight", PART_B, WRITER_KOHYA},
    {".alpha", "", PART_ALPHA, WRITER_KOHYA},
    {".dora_scale", "", PART_MAGNITUDE, WRITER_KOHYA},
    {".lora.down.", "weight", PART_A, WRITER_DIFFUSERS},
    {".lora.up.", "weight", PART_B, WRITER_DIFFUSERS},
    {"_lora.down.", "weight", PART_A, WRITER_DIFFUSERS},
    {"_lora.up.", "weight", PART_B, WRITER_DIFFUSERS},
    {".lora_linear_layer.down.", "weight", PART_A, WRITER_DIFFUSERS},
    {".lora_linear_layer.up.", "weight", PART_B, WRITER_DIFFUSERS},
    {".weight.lora_a", "", PART_A, WRITER_GGUF},
    {".weight.lora_b", "", PART_B, WRITER_GGUF},
    {".lora_a", "", PART_A, WRITER_MLX},
    {".lora_b", "", PART_B, WRITER_MLX},
    {".m", "", PART_MAGNITUDE, WRITER_MLX},
};

static const struct {
    const char *marker, *method;
} other_methods[] = {
    {".lora_E", "AdaLoRA"},   {".lora_diag", "KaSA"},
    {".hada_w", "LoHa"},      {".lokr_w", "LoKr"},
    {".ia3_l", "IA3"},        {".oft_", "OFT"},
    {".vera_lambda", "VeRA"}, {"prompt_embeddings", "prompt tuning"},
};

static char *find_ending(char *text, const struct ending *ending)
{
    char *at = strstr(text, ending->marker);
    while (at && fnmatch(ending->glob, at + strlen(ending->marker), 0) != 0)
        at = strstr(at + 1, ending->marker);
    return at;
}

/* VeLoRA's and MonteCLoRA's extra tensors are used only in training, so they are allowed. */
static bool is_of_unknown_variant(const char *text)
{
    static const char *const known[] = {".lora_A",          ".lora_B",       ".lora_embedding_",
                                        ".lora_magnitude_", ".lora_velora_", ".lora_monteclora_",
                                        ".lora_down.",      ".lora_up."};
    bool is_unknown = text_starts_with(text, PEFT_PREFIX) && strstr(text, ".lora_");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        is_unknown &= !strstr(text, known[i]);
    return is_unknown;
}

const char *tensor_name_wrapper(const char *text)
{
    static const char *const wrappers[] = {"_orig_mod.", "_fsdp_wrapped_module.",
                                           "_checkpoint_wrapped_module."};
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (strstr(text, wrappers[i]))
            return wrappers[i];
    if (text_starts_with(text, "module." PEFT_PREFIX) ||
        text_starts_with(text, PEFT_PREFIX "module."))
        return "module.";
    return NULL;
}

static void cut(char *start, size_t length)
{
    memmove(start, start + length, strlen(start + length) + 1);
}

static void unwrap(char *text)
{
    for (const char *wrapper; (wrapper = tensor_name_wrapper(text));)
        cut(strstr(text, wrapper), strlen(wrapper));
    while (text_starts_with(text, PEFT_PREFIX))
        cut(text, strlen(PEFT_PREFIX));
}

bool tensor_name_parse(const char *text, struct tensor_name *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(other_methods); i++)
        if (strstr(text, other_methods[i].marker))
            return FAIL(error, "%.100s is a tensor of %s: only LoRA adapters are read", text,
                        other_methods[i].method);
    if (is_of_unknown_variant(text))
        return FAIL(error,
                    "%.100s belongs to a kind of LoRA that is not known, whose update may not be "
                    "s B A: only plain LoRA, rsLoRA and DoRA are read",
                    text);
    *name = (struct tensor_name){.part = PART_OTHER};
    text_copy(name->module, sizeof name->module, text);
    unwrap(name->module);
    for (size_t i = 0; i < COUNT_OF(endings) && name->part == PART_OTHER; i++) {
        char *const ending = find_ending(name->module, &endings[i]);
        if (!ending)
            continue;
        *ending = '\0';
        name->part = endings[i].part;
        name->writer = endings[i].writer;
    }
    return true;
}

bool tensor_name_is_embedding(const char *module)
{
    static const char *const globs[] = {"*embed_tokens", "*token_embd", "*embed_in",
                                        "*[._]wte",      "*_embedding", "*_embeddings"};
    for (size_t i = 0; i < COUNT_OF(globs); i++)
        if (fnmatch(globs[i], module, 0) == 0)
            return true;
    return false;
}
