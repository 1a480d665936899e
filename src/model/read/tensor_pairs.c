#include "model/read/tensor_pairs.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "base/units.h"

const char *const tensor_writer_names[WRITER_COUNT] = {
    [WRITER_PEFT] = "PEFT", [WRITER_KOHYA] = "kohya", [WRITER_DIFFUSERS] = "diffusers",
    [WRITER_MLX] = "MLX",   [WRITER_GGUF] = "GGUF",
};

struct named_tensor {
    const struct tensor *tensor;
    /* Without PEFT's prefix or a wrapper. For PART_OTHER, all the rest of the name. */
    char module[MODULE_NAME_SIZE];
    enum tensor_part part;
    enum tensor_writer writer; /* of an A or a B */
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

/* Fails on a tensor of another method than LoRA. */
static bool parse_name(const struct tensor *tensor, struct named_tensor *name, struct error *error)
{
    const char *const text = tensor->name;
    for (size_t i = 0; i < COUNT_OF(other_methods); i++)
        if (strstr(text, other_methods[i].marker))
            return FAIL(error, "%.100s is a tensor of %s: only LoRA adapters are read" TRY_TARGETS,
                        text, other_methods[i].method);
    if (is_of_unknown_variant(text))
        return FAIL(error,
                    "%.100s belongs to a kind of LoRA that is not known, whose update may not be "
                    "s B A: only plain LoRA, rsLoRA and DoRA are read" TRY_TARGETS,
                    text);
    *name = (struct named_tensor){tensor, .part = PART_OTHER};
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

/* An embedding's A and B are looked up, not multiplied. */
static bool is_embedding(const char *module)
{
    return fnmatch("*@(embed_tokens|token_embd|embed_in|[._]wte|_embedding|_embeddings)", module,
                   FNM_EXTMATCH) == 0;
}

enum leftover { LEFT_CONVOLUTION, LEFT_EMBEDDING, LEFT_OTHER, LEFTOVER_COUNT };

static const char saved_empty[] =
    "the adapter was saved empty, as happens under DeepSpeed ZeRO-3 or FSDP; gather the weights "
    "first (for ZeRO-3, stage3_gather_16bit_weights_on_model_save) and save it again";

struct leftovers {
    size_t count, bytes;
    const char *first;
};

static int compare_named(const void *left, const void *right)
{
    const struct named_tensor *const a = left, *const b = right;
    const int order = strverscmp(a->module, b->module);
    return order ? order : (int)a->part - (int)b->part;
}

static bool name_tensors(const struct tensor_file *file, struct named_tensor *named,
                         struct error *error)
{
    for (size_t i = 0; i < file->count; i++)
        if (!parse_name(&file->tensors[i], &named[i], error))
            return false;
    qsort(named, file->count, sizeof *named, compare_named);
    return true;
}

/* The tensors belong to one module, and are sorted by part. */
static bool gather(const struct named_tensor *named, size_t count, struct tensor_pair *pair,
                   struct error *error)
{
    *pair = (struct tensor_pair){.module = named->module, .writer = named->writer};
    for (size_t i = 0; i < count && named[i].part != PART_OTHER; i++) {
        const struct tensor **const part = &pair->parts[named[i].part];
        if (*part)
            return FAIL(error,
                        "%.100s is there twice, as in a file of several adapters: save one alone",
                        named[i].tensor->name);
        *part = named[i].tensor;
    }
    return !pair->parts[PART_A] == !pair->parts[PART_B] ||
           FAIL(error, "%.100s has no %s to go with it: the adapter is incomplete; save it again",
                named->tensor->name, pair->parts[PART_A] ? "B" : "A");
}

static bool is_linear(const struct tensor_pair *pair)
{
    const struct tensor *const a = pair->parts[PART_A];
    return a && !is_embedding(pair->module) &&
           a->dims <= (pair->writer == WRITER_GGUF || pair->writer == WRITER_MLX ? 3 : 2);
}

static bool check_limits(const struct tensor_pair *pair, struct error *error)
{
    if (size_min(pair->in, pair->out) < 1 || size_max(pair->in, pair->out) > MAX_DIMENSION ||
        pair->count < 1)
        return FAIL(error,
                    "%.100s is %zu of %zux%zu: dimensions go from 1 to %d, so the file may be "
                    "damaged; save it again",
                    pair->module, pair->count, pair->in, pair->out, MAX_DIMENSION);
    for (enum tensor_part part = PART_A; part <= PART_B; part++)
        if (pair->parts[part]->location.type > STORED_BF16)
            return FAIL(error, "%.100s is not F32, F16 or BF16: save the adapter in one of those",
                        pair->parts[part]->name);
    return true;
}

static bool check_values_exist(const struct tensor_pair *pair, struct error *error)
{
    const struct tensor *const a = pair->parts[PART_A], *const b = pair->parts[PART_B];
    return !((a->dims == 1 && a->bytes == 0) || (b->dims == 1 && b->bytes == 0)) ||
           FAIL(error, "%.100s has no values: %s", pair->module, saved_empty);
}

static bool read_shape(struct tensor_pair *pair, struct error *error)
{
    const struct tensor *const a = pair->parts[PART_A], *const b = pair->parts[PART_B];
    if (a->dims < 2 || b->dims != a->dims || (a->dims == 3 && a->shape[0] != b->shape[0]))
        return FAIL(error,
                    "A and B of %.100s are not two matrices: the file is damaged; save it again",
                    pair->module);
    const bool is_transposed = pair->is_transposed = pair->writer == WRITER_MLX && a->dims == 2;
    const size_t rows = a->dims - (is_transposed ? 1 : 2),
                 columns = a->dims - (is_transposed ? 2 : 1);
    pair->rank = a->shape[rows];
    pair->in = a->shape[columns];
    pair->out = b->shape[rows];
    pair->count = a->dims == 3 ? a->shape[0] : 1;
    if (b->shape[columns] != pair->rank)
        return FAIL(
            error,
            "A of %.100s has rank %zu, and its B has rank %zu: this is not plain LoRA" TRY_TARGETS,
            pair->module, pair->rank, b->shape[columns]);
    return check_limits(pair, error);
}

static void count_leftovers(const struct named_tensor *named, size_t count,
                            const struct tensor_pair *pair, struct leftovers *leftovers)
{
    const struct tensor *const a = pair->parts[PART_A];
    enum leftover kind = a && a->dims > 3 ? LEFT_CONVOLUTION : LEFT_OTHER;
    if (is_embedding(pair->module) || strstr(pair->module, ".lora_embedding_"))
        kind = LEFT_EMBEDDING;
    for (size_t i = 0; i < count; i++) {
        if (is_linear(pair) && named[i].part != PART_OTHER)
            continue;
        leftovers[kind].count++;
        leftovers[kind].bytes = size_add(leftovers[kind].bytes, named[i].tensor->bytes);
        if (!leftovers[kind].first)
            leftovers[kind].first = pair->module;
    }
}

static void note_leftovers(const struct leftovers *leftovers, struct adapter *adapter)
{
    static const char *const kinds[] = {
        [LEFT_CONVOLUTION] = "convolution", [LEFT_EMBEDDING] = "embedding", [LEFT_OTHER] = "other"};
    for (enum leftover kind = 0; kind < LEFTOVER_COUNT; kind++) {
        const struct leftovers *const left = &leftovers[kind];
        adapter->other_bytes = size_add(adapter->other_bytes, left->bytes);
        if (left->count > 0)
            adapter_note(adapter->not_timed, "%zu %s tensor%s of %s (%.60s%s)", left->count,
                         kinds[kind], left->count > 1 ? "s" : "",
                         units_bytes((double)left->bytes).text, left->first,
                         left->count > 1 ? ", ..." : "");
    }
}

static size_t count_of_module(const struct named_tensor *named, size_t left)
{
    size_t count = 1;
    while (count < left && strcmp(named[count].module, named->module) == 0)
        count++;
    return count;
}

bool tensor_pairs_visit(const struct tensor_file *file,
                        bool (*take)(void *context, const struct tensor_pair *pair,
                                     struct error *error),
                        void *context, struct adapter *adapter, struct error *error)
{
    struct leftovers leftovers[LEFTOVER_COUNT] = {{0}};
    adapter->has_load_fault = file->count == 0;
    if (file->count == 0)
        return FAIL(error, "it holds no tensors: %s", saved_empty);
    struct named_tensor *const named = error_calloc(file->count * sizeof *named, error);
    bool ok = named && name_tensors(file, named, error), has_pair = false;
    for (size_t first = 0, count = 0; ok && first < file->count; first += count) {
        struct tensor_pair pair;
        count = count_of_module(&named[first], file->count - first);
        ok = gather(&named[first], count, &pair, error) &&
             (!is_linear(&pair) || check_values_exist(&pair, error));
        adapter->has_load_fault |= !ok;
        ok = ok && (!is_linear(&pair) || (read_shape(&pair, error) && take(context, &pair, error)));
        has_pair |= is_linear(&pair);
        count_leftovers(&named[first], count, &pair, leftovers);
    }
    note_leftovers(leftovers, adapter);
    free(named);
    return ok && (has_pair || FAIL(error,
                                   "none of its %zu tensors is a LoRA matrix of a linear layer: "
                                   "give an adapter, not a whole or merged model",
                                   file->count));
}
