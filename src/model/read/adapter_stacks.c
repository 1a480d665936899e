#include "model/read/adapter_stacks.h"

#include <fnmatch.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "model/read/stored_roles.h"

static const char wrapped[] = "base_layer";

/* Cuts the name down to the parameter's module, and counts the adapters that wrap this one. */
static size_t unwrap(struct module_name *name)
{
    size_t depth = 0;
    for (; strchr(name->text, '.') && module_name_ends_with(name->text, wrapped); depth++)
        *strrchr(name->text, '.') = '\0';
    return depth;
}

/* PEFT wraps a module's parameters in the order of their creation, so the last is outermost. */
static const char *find_parameter(struct adapter_config *config, const char *module, size_t depth)
{
    static const char *const outermost_first[] = {"down_proj", "up_proj", "gate_proj",
                                                  "gate_up_proj"};
    for (size_t i = 0; i < COUNT_OF(outermost_first); i++)
        if (adapter_config_has_parameter(config, module, outermost_first[i]) && depth-- == 0)
            return outermost_first[i];
    return NULL;
}

static const struct tensor *find_inner(const struct tensor_file *file, const struct tensor *outer)
{
    const char *const ending = strstr(outer->name, ".lora_");
    struct module_name name;
    text_format(name.text, sizeof name.text, "%.*s.%s%s", (int)(ending - outer->name), outer->name,
                wrapped, ending);
    for (size_t i = 0; i < file->count; i++)
        if (file->tensors[i].dims == 2 && strcmp(file->tensors[i].name, name.text) == 0)
            return &file->tensors[i];
    return NULL;
}

/*
 * For some versions and models, PEFT takes a stack's inputs for its outputs. The update is then the
 * transpose of B A. As gate_up_proj gives twice what down_proj takes, their shapes show this.
 */
static void find_order(struct stack_reader *reader, const struct tensor_pair *down)
{
    const struct tensor *const a = find_inner(reader->file, down->parts[PART_A]);
    const struct tensor *const b = find_inner(reader->file, down->parts[PART_B]);
    reader->order = ORDER_UNCLEAR;
    if (a && b && a->shape[1] == down->out && b->shape[0] == 2 * down->in)
        reader->order = ORDER_USUAL;
    if (a && b && b->shape[0] == down->in && a->shape[1] == 2 * down->out)
        reader->order = ORDER_EXCHANGED;
}

/* By its role, since each format has its own names for the experts. */
static struct module_place find_stack(const struct model *model, const char *name)
{
    const size_t block = module_name_split(name).block;
    for (size_t i = 0; i < model->layer_count; i++) {
        const struct model_layer *const layer = &model->layers[i];
        if (layer->role == ROLE_EXPERT && model_layer_is_in_block(layer, block) &&
            stored_layer_is_down(layer->module) == stored_layer_is_down(name))
            return (struct module_place){layer, block, 0};
    }
    return (struct module_place){NULL, block, 0};
}

static bool take_one_expert(struct stack_reader *reader, struct tensor_pair *pair,
                            const struct model_layer *layer, struct error *error)
{
    const size_t rows = pair->rank, rank = adapter_config_rank(reader->config, pair->module);
    if (rows % rank != 0 || (layer && rows / rank != layer->experts))
        return FAIL(
            error,
            "A of %.100s has %zu rows, which is not the config's rank, %zu, times %s: use the "
            "adapter_config.json that was saved with these tensors%s",
            pair->module, rows, rank, layer ? "the model's experts" : "a number of experts",
            layer ? ", and the model that they were trained on" : "");
    pair->is_stack = true;
    pair->rank = rank;
    pair->count = rows / rank;
    pair->is_transposed = reader->order == ORDER_EXCHANGED ||
                          (reader->order != ORDER_USUAL && layer && pair->in != pair->out &&
                           pair->in == layer->out && pair->out == layer->in);
    if (pair->is_transposed) {
        const size_t in = pair->in;
        pair->in = pair->out;
        pair->out = in;
    }
    return true;
}

bool adapter_stacks_read(struct stack_reader *reader, struct tensor_pair *pair,
                         struct module_place *place, struct error *error)
{
    struct module_name *const name = &reader->name;
    text_copy(name->text, sizeof name->text, pair->module);
    const size_t depth = unwrap(name);
    const bool holds_stacks = module_name_ends_with(name->text, "experts");
    /* Some models keep each stack as the weight of a module of its own. */
    const bool is_weight =
        adapter_config_has_parameter(reader->config, name->text, "weight") &&
        (place->layer ? place->layer->role == ROLE_EXPERT
                      : pair->rank > adapter_config_rank(reader->config, name->text));
    if (pair->writer != WRITER_PEFT || !(holds_stacks || is_weight))
        return true;
    if (!is_weight) {
        const char *const parameter = find_parameter(reader->config, name->text, depth);
        if (!parameter)
            return FAIL(
                error,
                "%.100s holds stacked experts, but no target_parameters says which: put the "
                "adapter_config.json that was saved with these tensors beside them",
                pair->module);
        text_append(name->text, sizeof name->text, ".%s", parameter);
        *place = find_stack(reader->model, name->text);
    }
    if (reader->order == ORDER_UNSEEN)
        find_order(reader, pair);
    pair->module = name->text;
    return take_one_expert(reader, pair, place->layer, error);
}

bool adapter_stacks_has_single_experts(const struct tensor_file *file)
{
    for (size_t i = 0; i < file->count; i++)
        if (fnmatch("*@(_exps.|.switch_mlp.|.experts.*_proj.)*", file->tensors[i].name,
                    FNM_EXTMATCH) == 0)
            return true;
    return false;
}
