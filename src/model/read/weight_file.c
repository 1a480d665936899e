#include "model/read/weight_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/gguf_names.h"
#include "model/read/model_weights.h"
#include "model/read/stated.h"
#include "model/read/stored_matrix.h"
#include "model/read/stored_roles.h"

#define GATES "blk.N.ffn_gate_exps"
#define UPS "blk.N.ffn_up_exps"

/* A module under the name that all formats share. */
struct module_key {
    struct module_name generic;
    size_t block, expert;
};

struct indexed_matrix {
    struct module_key key; /* a stack's expert is 0 */
    const struct tensor *tensor;
    size_t columns, rows, stacked; /* as in struct stored_matrix */
    const char *type_name;
    bool is_conv1d; /* by its name */
};

static bool is_experts(const char *name)
{
    return strstr(name, "experts.") || strstr(name, "_exps") || strstr(name, "switch_mlp.");
}

static struct module_name gguf_module_of(const struct module_name *generic, enum naming naming)
{
    return naming == NAMED_BY_GGUF ? *generic : gguf_name_of(generic->text);
}

/* transformers 5 moved some routers, so those are also sought under llama.cpp's name. */
static struct module_place place_of(const struct model *model, const char *name, enum naming naming)
{
    const struct module_place place = module_name_find(model, name, naming);
    if (place.layer || module_name_role(name) != ROLE_ROUTER)
        return place;
    return module_name_find(
        model, module_name_at("blk.N.ffn_gate_inp", module_name_split(name).block, 0).text,
        NAMED_BY_GGUF);
}

/* Experts go by llama.cpp's names, since those are the same whether or not they are stacked. */
static bool key_of(const struct model *model, const char *name, enum naming naming,
                   struct module_key *key)
{
    const struct numbered_name split = module_name_split(name);
    *key = (struct module_key){gguf_module_of(&split.generic, naming), split.block, split.expert};
    if (strcmp(key->generic.text, "blk.N.ffn_gate_up_exps") == 0)
        text_copy(key->generic.text, sizeof key->generic.text, UPS);
    if (is_experts(name) && strstr(key->generic.text, "_exps"))
        return true;
    const struct module_place place = place_of(model, name, naming);
    if (!place.layer)
        return false;
    *key = (struct module_key){.block = place.block, .expert = place.expert};
    text_copy(key->generic.text, sizeof key->generic.text, place.layer->module);
    return true;
}

static int compare_keys(const void *left, const void *right)
{
    const struct module_key *const a = left, *const b = right;
    if (a->block != b->block || a->expert != b->expert)
        return (a->block != b->block ? a->block < b->block : a->expert < b->expert) ? -1 : 1;
    return strcmp(a->generic.text, b->generic.text);
}

static const struct indexed_matrix *find_key(const struct weight_file *file, struct module_key key)
{
    const struct indexed_matrix *found =
        bsearch(&key, file->matrices, file->count, sizeof *found, compare_keys);
    const size_t expert = key.expert;
    key.expert = 0;
    if (found || expert == 0)
        return found;
    found = bsearch(&key, file->matrices, file->count, sizeof *found, compare_keys);
    return found && expert < found->stacked ? found : NULL;
}

bool weight_file_is_own_name(const struct weight_file *file, const char *name, enum naming naming)
{
    const struct model *const model = &file->model;
    const struct numbered_name split = module_name_split(name);
    const struct model_layer *const layer = module_name_find(model, name, naming).layer;
    bool runs;
    stored_layer_role(&split, false, &runs);
    return runs || !layer || layer->per_token == 0 || model->names == NAMES_IN_SAFETENSORS;
}

static bool add_tensor(struct weight_file *file, const struct tensor *tensor, struct error *error)
{
    const enum naming naming = file->checkpoint.metadata ? NAMED_BY_GGUF : NAMED_BY_TRANSFORMERS;
    struct stored_matrix matrix;
    struct module_key key;
    enum tensor_use use;
    if (!stored_matrix_read(&file->checkpoint, file->config, tensor, &use, &matrix, error))
        return input_file_add_path(file->checkpoint.path.text, error);
    if (use != TENSOR_MATRIX || !key_of(&file->model, matrix.module, naming, &key) ||
        !weight_file_is_own_name(file, matrix.module, naming))
        return true;
    file->matrices[file->count++] = (struct indexed_matrix){key,
                                                            tensor,
                                                            matrix.in,
                                                            matrix.out,
                                                            matrix.stacked,
                                                            matrix.type_name,
                                                            stored_matrix_has_conv1d_name(&matrix)};
    file->has_conv1d |= stored_matrix_shows_conv1d(&matrix);
    file->has_transposed_stacks |=
        matrix.stacked > 0 && matrix.in != matrix.out &&
        stored_matrix_is_transposed_stack(&matrix, file->model.sizes[SIZE_HIDDEN]);
    return true;
}

static void count_heads(struct weight_file *file)
{
    const json_t *const metadata = file->checkpoint.metadata;
    const size_t *const sizes = file->model.sizes;
    file->heads = sizes[SIZE_HEADS];
    file->head_dim = sizes[SIZE_HEAD_DIM];
    if (file->heads > 0)
        return;
    file->heads =
        stated_size(metadata ? gguf_value(metadata, "attention.head_count")
                             : CONFIG_VALUE(file->config, "num_attention_heads", "n_head"));
    file->head_dim = stated_size(metadata ? gguf_value(metadata, "attention.key_length")
                                          : CONFIG_VALUE(file->config, "head_dim"));
    if (file->head_dim == 0 && file->heads > 0)
        file->head_dim = sizes[SIZE_HIDDEN] / file->heads;
}

static bool index_matrices(struct weight_file *file, struct error *error)
{
    const struct checkpoint *const checkpoint = &file->checkpoint;
    file->architecture = gguf_text(checkpoint->metadata, "general.architecture");
    count_heads(file);
    file->matrices = error_calloc((checkpoint->count + 1) * sizeof *file->matrices, error);
    bool ok = file->matrices;
    for (size_t i = 0; ok && i < checkpoint->count; i++)
        ok = add_tensor(file, &checkpoint->tensors[i], error);
    if (ok)
        qsort(file->matrices, file->count, sizeof *file->matrices, compare_keys);
    return ok;
}

struct weight_file *weight_file_open(const char *path, struct error *error)
{
    struct weight_file *const file = error_calloc(sizeof *file, error);
    if (file && checkpoint_open(path, &file->checkpoint, error) &&
        model_weights_describe(&file->checkpoint, &file->config, &file->model, error) &&
        index_matrices(file, error))
        return file;
    weight_file_close(file);
    return NULL;
}

void weight_file_close(struct weight_file *file)
{
    if (!file)
        return;
    checkpoint_close(&file->checkpoint);
    json_decref(file->config);
    free(file->matrices);
    free(file);
}

bool weight_file_row_order(const struct weight_file *file, const char *architecture,
                           const struct adapter_module *module, struct row_order *order,
                           struct error *error)
{
    const struct model_layer *const layer =
        module_name_find(&file->model, module->module, module->naming).layer;
    const struct module_name generic = module_name_split(module->module).generic;
    const struct module_name own = gguf_module_of(&generic, module->naming);
    const char *const gguf_module = layer ? layer->gguf_module : own.text;
    if (row_order_is_unknown(architecture, gguf_module))
        return FAIL(error, "a GGUF of %.40s reorders %.100s in a way that is not undone",
                    architecture, module->module);
    return row_order_find(architecture, gguf_module, module->out, file->heads, file->head_dim,
                          order) ||
           FAIL(error,
                "a GGUF reorders the rows of %.100s by head, and %.40s does not state heads that "
                "fit them: put its config.json beside its weights",
                module->module, file->model.name);
}

static bool is_transposed(const struct weight_file *file, const struct indexed_matrix *matrix)
{
    return matrix->stacked > 0 ? file->has_transposed_stacks
                               : matrix->is_conv1d && file->has_conv1d;
}

static size_t rows_of(const struct weight_file *file, const struct indexed_matrix *matrix)
{
    return is_transposed(file, matrix) ? matrix->columns : matrix->rows;
}

/* Appends `rows` rows of the matrix, from `first_row` on. */
static enum lookup add_part(const struct weight_file *file, const struct indexed_matrix *matrix,
                            size_t expert, size_t first_row, size_t rows,
                            struct matrix_layout *layout, struct error *error)
{
    const struct tensor *const tensor = matrix->tensor;
    const struct block_type *const type = block_type_named(matrix->type_name);
    const size_t each = matrix->stacked > 0 ? tensor->bytes / matrix->stacked : 0;
    if (!type || !type->decode) {
        error_format(error, "%.100s is stored as %s, whose values are not read", tensor->name,
                     matrix->type_name);
        return LOOKUP_UNREADABLE;
    }
    layout->parts[layout->parts[0].rows > 0] =
        (struct matrix_part){file->checkpoint.shards[tensor->shard].text,
                             type,
                             tensor->location.offset + expert * each,
                             rows_of(file, matrix),
                             first_row,
                             rows,
                             is_transposed(file, matrix)};
    return LOOKUP_FOUND;
}

static bool has_shape(const struct weight_file *file, const struct indexed_matrix *matrix,
                      size_t in, size_t out)
{
    return matrix && rows_of(file, matrix) == out &&
           (is_transposed(file, matrix) ? matrix->rows : matrix->columns) == in;
}

static const struct indexed_matrix *find_experts(const struct weight_file *file,
                                                 struct module_key key, const char *generic)
{
    text_copy(key.generic.text, sizeof key.generic.text, generic);
    return find_key(file, key);
}

/* An expert's gate and up may be one matrix, gate first, in the adapter or in the file. */
static enum lookup find_gate_or_up(const struct weight_file *file, struct module_key key,
                                   struct matrix_layout *layout, struct error *error)
{
    const struct indexed_matrix *const gates = find_experts(file, key, GATES);
    const struct indexed_matrix *const ups = find_experts(file, key, UPS);
    const size_t in = layout->in, out = layout->out;
    const bool is_up = strcmp(key.generic.text, UPS) == 0;
    const bool are_apart = is_up && out % 2 == 0 && has_shape(file, gates, in, out / 2) &&
                           has_shape(file, ups, in, out / 2);
    if (!are_apart && (gates || !has_shape(file, ups, in, 2 * out)))
        return LOOKUP_ABSENT;
    if (text_starts_with(file->model.type, "gpt") && strstr(file->model.type, "oss")) {
        error_format(error, "the experts' gate and up alternate in one file, and not in the other");
        return LOOKUP_UNREADABLE;
    }
    if (!are_apart)
        return add_part(file, ups, key.expert, is_up ? out : 0, out, layout, error);
    const enum lookup first = add_part(file, gates, key.expert, 0, out / 2, layout, error);
    return first == LOOKUP_FOUND ? add_part(file, ups, key.expert, 0, out / 2, layout, error)
                                 : first;
}

static enum lookup find_tied_head(const struct weight_file *file, struct matrix_layout *layout,
                                  struct error *error)
{
    const struct checkpoint *const checkpoint = &file->checkpoint;
    const struct tensor *const embedding = checkpoint_find(
        checkpoint, checkpoint->metadata ? "token_embd" : file->model.embedding, ".weight");
    if (!embedding || embedding->dims != 2 || embedding->shape[0] != layout->out ||
        embedding->shape[1] != layout->in)
        return LOOKUP_ABSENT;
    return matrix_layout_of(checkpoint, embedding, layout->in, layout->out, layout, error)
               ? LOOKUP_FOUND
               : LOOKUP_UNREADABLE;
}

enum lookup weight_file_find(const struct weight_file *file, const struct adapter_module *module,
                             struct matrix_layout *layout, struct error *error)
{
    const struct model_layer *const layer =
        module_name_find(&file->model, module->module, module->naming).layer;
    struct module_key key;
    const bool has_key = key_of(&file->model, module->module, module->naming, &key) &&
                         weight_file_is_own_name(file, module->module, module->naming);
    key.expert += module->expert;
    const struct indexed_matrix *const matrix = has_key ? find_key(file, key) : NULL;
    enum lookup lookup = LOOKUP_ABSENT;
    *layout = (struct matrix_layout){.in = module->in, .out = module->out};
    if (has_shape(file, matrix, module->in, module->out))
        lookup = add_part(file, matrix, key.expert, 0, module->out, layout, error);
    else if (strcmp(key.generic.text, GATES) == 0 || strcmp(key.generic.text, UPS) == 0)
        lookup = find_gate_or_up(file, key, layout, error);
    else if (!matrix && layer && layer->gives_logits && file->model.is_tied)
        lookup = find_tied_head(file, layout, error);
    if (lookup == LOOKUP_ABSENT)
        error_format(error, "it has no %.100s of %zux%zu", module->module, module->in, module->out);
    if (lookup == LOOKUP_ABSENT &&
        (!has_key || (layer && !model_layer_is_main(layer) && !layer->gives_logits)))
        return LOOKUP_UNNAMED;
    if (lookup == LOOKUP_FOUND &&
        !weight_file_row_order(file, file->architecture, module, &layout->order, error))
        return LOOKUP_UNREADABLE;
    return lookup;
}
