#include "formats/models/tensor_name.h"

#include <fnmatch.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

const char *const tensor_writer_names[WRITER_COUNT] = {
    [WRITER_PEFT] = "PEFT", [WRITER_KOHYA] = "kohya", [WRITER_DIFFUSERS] = "diffusers",
    [WRITER_MLX] = "MLX",   [WRITER_GGUF] = "GGUF",
};

/* A name is the module's, then the marker, then what matches the glob. */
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
    {".lora_E", "AdaLoRA"},
    {".hada_w", "LoHa"},
    {".lokr_w", "LoKr"},
    {".ia3_l", "IA3"},
    {".oft_", "OFT"},
    {".vera_lambda", "VeRA"},
    {"prompt_embeddings", "prompt tuning"},
};

static char *find_ending(char *text, const struct ending *ending)
{
    char *at = strstr(text, ending->marker);
    while (at && fnmatch(ending->glob, at + strlen(ending->marker), 0) != 0)
        at = strstr(at + 1, ending->marker);
    return at;
}

bool tensor_name_parse(const char *text, struct tensor_name *name, struct error *error)
{
    static const char peft_prefix[] = "base_model.model.";
    for (size_t i = 0; i < COUNT_OF(other_methods); i++)
        if (strstr(text, other_methods[i].marker))
            return FAIL(error, "%.100s is a tensor of %s: only LoRA adapters are read", text,
                        other_methods[i].method);
    *name = (struct tensor_name){.part = PART_OTHER};
    text_copy(name->module, sizeof name->module,
              text + (text_starts_with(text, peft_prefix) ? strlen(peft_prefix) : 0));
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
