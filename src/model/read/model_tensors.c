#include "model/read/model_tensors.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/sizes.h"
#include "base/text.h"
#include "base/units.h"
#include "model/gguf_names.h"
#include "model/read/stored_matrix.h"
#include "model/read/stored_roles.h"

enum { ASSUMED_EXPERTS_PER_TOKEN = 2, NEGLIGIBLE_PART = 20 };

/* A matrix, whose `module` is its generic name. */
struct linear {
    struct stored_matrix matrix;
    size_t block;
    enum layer_role role;
    bool runs;
};

struct tensor_scan {
    const struct checkpoint *checkpoint;
    const struct model_facts *facts;
    struct linear *linears;
    size_t count, linear_bytes;
    struct stored_matrix embedding; /* of the tokens; zeroed if there is none */
    const struct tensor *unknown;   /* the largest tensor that may be a layer's, or NULL */
    size_t unknown_bytes;
    bool has_lora;
};

static bool add_matrix(struct tensor_scan *scan, struct stored_matrix matrix, struct error *error)
{
    const struct numbered_name name = module_name_split(matrix.module);
    struct linear linear = {.block = name.block};
    linear.role = stored_layer_role(&name, matrix.stacked > 0, &linear.runs);
    if (linear.runs && scan->facts->used_blocks > 0 && name.block >= scan->facts->used_blocks)
        return true;
    if (size_min(matrix.in, matrix.out) == 0 || size_max(matrix.in, matrix.out) > MAX_DIMENSION ||
        matrix.stacked > MAX_DIMENSION) {
        return stored_matrix_use(name.generic.text, matrix.has_bias) != MATRIX_LINEAR ||
               FAIL(error, "%.100s is %zux%zu, and dimensions go from 1 to %d: download it again",
                    matrix.module, matrix.in, matrix.out, MAX_DIMENSION);
    }
    const enum matrix_use use = stored_matrix_use(name.generic.text, matrix.has_bias);
    if (use == MATRIX_TOKEN_EMBEDDING && matrix.out > scan->embedding.out)
        scan->embedding = matrix;
    if (use != MATRIX_LINEAR)
        return true;
    if (name.block >= MODEL_MAX_MIXED_BLOCKS)
        return FAIL(error,
                    "%.100s is past the limit of %d blocks: time single layers with "
                    "`loraprof run --dim INxOUT`",
                    matrix.module, MODEL_MAX_MIXED_BLOCKS);
    struct linear *const grown = array_make_room(scan->linears, scan->count, sizeof *grown);
    if (!grown) {
        error_out_of_memory(error);
        return false;
    }
    text_copy(matrix.module, sizeof matrix.module, name.generic.text);
    linear.matrix = matrix;
    scan->linears = grown;
    scan->linears[scan->count++] = linear;
    scan->linear_bytes = size_add(scan->linear_bytes, name.has_block ? matrix.bytes : 0);
    return true;
}

static bool add_tensor(struct tensor_scan *scan, const struct tensor *tensor, struct error *error)
{
    struct stored_matrix matrix;
    enum tensor_use use;
    scan->has_lora |= strstr(tensor->name, "lora") != NULL;
    if (!stored_matrix_read(scan->checkpoint, scan->facts->config, tensor, &use, &matrix, error))
        return false;
    if (use == TENSOR_UNKNOWN && module_name_split(tensor->name).has_block) {
        scan->unknown_bytes = size_add(scan->unknown_bytes, tensor->bytes);
        if (!scan->unknown || tensor->bytes > scan->unknown->bytes)
            scan->unknown = tensor;
    }
    return use != TENSOR_MATRIX || add_matrix(scan, matrix, error);
}

/* A model of which much is left out would give figures that mislead. */
static bool check_scan(const struct tensor_scan *scan, struct model *model, struct error *error)
{
    if (scan->count == 0 && scan->has_lora)
        return FAIL(error, "these are an adapter's tensors, not a model's: give it as --adapter");
    if (scan->unknown_bytes > scan->linear_bytes)
        return FAIL(error,
                    "its layers, such as %.100s in %s, are stored in a form that is not known: "
                    "give the model unquantised, or as a GGUF",
                    scan->unknown->name, scan->unknown->type_name);
    if (scan->unknown_bytes > scan->linear_bytes / NEGLIGIBLE_PART)
        model_warn(model,
                   "%s of tensors in the model's blocks, such as %.100s, are left out, as they are "
                   "not stored as linear layers are",
                   units_bytes((double)scan->unknown_bytes).text, scan->unknown->name);
    return scan->count > 0 ||
           FAIL(error, "none of its %zu tensors is a linear layer's: give a whole model's weights",
                scan->checkpoint->count);
}

static void transpose(struct stored_matrix *matrix)
{
    const size_t in = matrix->in;
    matrix->in = matrix->out;
    matrix->out = in;
}

static void turn_transposed(struct tensor_scan *scan)
{
    struct linear *const end = scan->linears + scan->count;
    bool is_conv1d = false;
    for (const struct linear *linear = scan->linears; linear < end; linear++)
        is_conv1d |= stored_matrix_shows_conv1d(&linear->matrix);
    for (struct linear *linear = scan->linears; linear < end; linear++)
        if (stored_matrix_is_transposed_stack(&linear->matrix, scan->embedding.in) ||
            (is_conv1d && stored_matrix_has_conv1d_name(&linear->matrix)))
            transpose(&linear->matrix);
}

static int compare_linears(const void *left, const void *right)
{
    const struct linear *const a = left, *const b = right;
    const int order = strcmp(a->matrix.module, b->matrix.module);
    return order ? order : (a->block > b->block) - (a->block < b->block);
}

static struct model_layer layer_of(const struct linear *linear, enum layer_names names)
{
    const struct stored_matrix *const matrix = &linear->matrix;
    struct model_layer layer = {.role = linear->role,
                                .in = matrix->in,
                                .out = matrix->out,
                                .has_bias = matrix->has_bias,
                                .type_name = matrix->type_name};
    text_copy(layer.module, sizeof layer.module, matrix->module);
    text_copy(layer.gguf_module, sizeof layer.gguf_module,
              names == NAMES_IN_GGUF ? matrix->module : gguf_name_of(matrix->module).text);
    memset(layer.skipped, 0xff, sizeof layer.skipped);
    return layer;
}

static bool are_alike(const struct model_layer *a, const struct model_layer *b)
{
    return a->in == b->in && a->out == b->out && a->experts == b->experts &&
           strcmp(a->type_name, b->type_name) == 0 && strcmp(a->module, b->module) == 0;
}

/* The layer that is alike, which is added if need be; or NULL. */
static struct model_layer *find_or_add(struct model *model, const struct model_layer *layer,
                                       struct error *error)
{
    for (size_t i = model->layer_count; i > 0; i--)
        if (are_alike(&model->layers[i - 1], layer))
            return &model->layers[i - 1];
    if (model->layer_count < MODEL_MAX_LAYERS)
        return memcpy(&model->layers[model->layer_count++], layer, sizeof *layer);
    error_format(error,
                 "its layers have over %d combinations of name, shape and type, which is the "
                 "limit: time single layers with `loraprof run --dim INxOUT`",
                 MODEL_MAX_LAYERS);
    return NULL;
}

/* Adds the matrices of one name in one block: one, or each expert's. */
static bool add_block(const struct tensor_scan *scan, const struct linear *first, size_t count,
                      struct model *model, struct error *error)
{
    struct model_layer layer = layer_of(first, model->names);
    size_t bytes = 0;
    for (const struct linear *linear = first; linear < first + count; linear++) {
        const struct stored_matrix *const matrix = &linear->matrix;
        if (matrix->in != layer.in || matrix->out != layer.out)
            return FAIL(error,
                        "the experts of %.100s differ in shape: time each with "
                        "`loraprof run --dim INxOUT`",
                        layer.module);
        if (strcmp(matrix->type_name, layer.type_name) != 0)
            layer.type_name = "mixed";
        layer.experts += size_max(matrix->stacked, 1);
        bytes = size_add(bytes, matrix->bytes);
    }
    struct model_layer *const group = find_or_add(model, &layer, error);
    if (!group)
        return false;
    const size_t stated = scan->facts->experts_per_token;
    const size_t chosen =
        layer.role == ROLE_EXPERT ? (stated ? stated : ASSUMED_EXPERTS_PER_TOKEN) : 1;
    group->count += layer.experts;
    group->per_token += first->runs ? size_min(chosen, layer.experts) : 0;
    group->bytes = size_add(group->bytes, bytes);
    group->blocks = first->block + 1;
    model_layer_set_in_block(group, first->block, true);
    return true;
}

static bool add_layers(struct tensor_scan *scan, struct model *model, struct error *error)
{
    struct linear *const linears = scan->linears;
    qsort(linears, scan->count, sizeof *linears, compare_linears);
    for (size_t first = 0, end = 0; first < scan->count; first = end) {
        while (end < scan->count && compare_linears(&linears[first], &linears[end]) == 0)
            end++;
        if (!add_block(scan, &linears[first], end - first, model, error))
            return false;
    }
    return true;
}

static bool has_role(const struct model *model, enum layer_role role)
{
    for (size_t i = 0; i < model->layer_count; i++)
        if (model->layers[i].role == role)
            return true;
    return false;
}

/* The length of the name up to N, which tells the towers of a model apart. */
static size_t tower_length(const char *generic)
{
    const char *const number = strstr(generic, ".N.");
    return number ? (size_t)(number - generic) + strlen(".N.") : 0;
}

/* What a name suggests may not hold in the model as a whole. */
static void settle_roles(struct model *model)
{
    const size_t vocabulary = model->sizes[SIZE_VOCABULARY];
    const bool has_experts = has_role(model, ROLE_EXPERT);
    const bool has_text = has_experts || has_role(model, ROLE_BLOCK);
    for (size_t i = 0; i < model->layer_count; i++) {
        struct model_layer *const layer = &model->layers[i];
        const bool is_in_block = tower_length(layer->module) > 0;
        if (layer->role == ROLE_VISION && !has_text) {
            layer->role = is_in_block ? ROLE_BLOCK : ROLE_OTHER;
            layer->per_token = layer->count;
        }
        if (layer->role == ROLE_ROUTER && !has_experts)
            layer->role = ROLE_BLOCK;
        if (layer->role == ROLE_EXPERT)
            model->sizes[SIZE_EXPERTS] = size_max(model->sizes[SIZE_EXPERTS], layer->experts);
        layer->gives_logits =
            !is_in_block && layer->per_token > 0 &&
            (stored_head_gives_logits(layer->module) ||
             (layer->out == vocabulary && vocabulary != model->sizes[SIZE_HIDDEN]));
        if (layer->gives_logits)
            layer->role = ROLE_HEAD;
    }
}

/* Only a class that has a head keeps its base model under one of these names. */
static bool seems_tied(const struct model *model)
{
    static const char *const bases[] = {"model.", "transformer.", "language_model.", "backbone."};
    for (size_t i = 0; i < COUNT_OF(bases) && !has_role(model, ROLE_HEAD); i++)
        if (text_starts_with(model->embedding, bases[i]))
            return true;
    return false;
}

static bool add_tied_head(const struct tensor_scan *scan, struct model *model, struct error *error)
{
    const enum tying tying = scan->facts->tying;
    for (size_t i = 0; i < model->layer_count; i++)
        if (model->layers[i].gives_logits)
            return true;
    if (!model->embedding[0] ||
        (tying == TYING_UNSTATED ? !seems_tied(model) : tying == TYING_NONE))
        return true;
    struct linear head = {scan->embedding, .role = ROLE_HEAD, .runs = true};
    text_copy(head.matrix.module, sizeof head.matrix.module,
              model->names == NAMES_IN_GGUF ? "output" : "lm_head");
    head.matrix.stacked = 0;
    model->is_tied = true;
    if (!add_block(scan, &head, 1, model, error))
        return false;
    model->layers[model->layer_count - 1].gives_logits = true;
    return true;
}

/* Gives each layer the number of blocks in its tower, whichever of them it is in. */
static void count_blocks(struct model *model)
{
    struct model_layer *const end = model->layers + model->layer_count;
    for (struct model_layer *layer = model->layers; layer < end; layer++) {
        const size_t length = tower_length(layer->module);
        for (const struct model_layer *other = model->layers; length > 0 && other < end; other++)
            if (strncmp(layer->module, other->module, length) == 0)
                layer->blocks = size_max(layer->blocks, other->blocks);
        const enum model_size size = layer->role == ROLE_VISION ? SIZE_VISION_BLOCKS : SIZE_BLOCKS;
        model->sizes[size] = size_max(model->sizes[size], layer->blocks);
    }
}

/* The blocks, tower by tower; then what lies outside them; and last what text does not reach. */
static int compare_layers(const void *left, const void *right)
{
    const struct model_layer *const a = left, *const b = right;
    const size_t tower = size_max(tower_length(a->module), tower_length(b->module));
    const size_t a_order = gguf_name_order(a->gguf_module),
                 b_order = gguf_name_order(b->gguf_module);
    const int orders[] = {
        (a->per_token == 0) - (b->per_token == 0),
        (a->role == ROLE_HEAD) - (b->role == ROLE_HEAD),
        (tower_length(a->module) == 0) - (tower_length(b->module) == 0),
        strncmp(a->module, b->module, tower),
        (a_order > b_order) - (a_order < b_order),
        strverscmp(a->module, b->module),
        (a->count < b->count) - (a->count > b->count),
        memcmp(a->skipped, b->skipped, sizeof a->skipped),
    };
    size_t first = 0;
    while (first + 1 < COUNT_OF(orders) && orders[first] == 0)
        first++;
    return orders[first];
}

static bool list_layers(struct tensor_scan *scan, struct model *model, struct error *error)
{
    text_copy(model->embedding, sizeof model->embedding, scan->embedding.module);
    model->sizes[SIZE_HIDDEN] = scan->embedding.in;
    model->sizes[SIZE_VOCABULARY] = scan->embedding.out;
    turn_transposed(scan);
    if (!add_layers(scan, model, error))
        return false;
    settle_roles(model);
    if (!add_tied_head(scan, model, error))
        return false;
    count_blocks(model);
    qsort(model->layers, model->layer_count, sizeof *model->layers, compare_layers);
    if (model->sizes[SIZE_EXPERTS] > 0 && scan->facts->experts_per_token == 0)
        model_warn(model,
                   "The model's files do not say how many experts a token uses, so %d are assumed: "
                   "%s",
                   ASSUMED_EXPERTS_PER_TOKEN,
                   model->names == NAMES_IN_GGUF
                       ? "convert it to GGUF again"
                       : "state num_experts_per_tok in a config.json beside the weights");
    return true;
}

bool model_tensors_read(const struct checkpoint *checkpoint, const struct model_facts *facts,
                        struct model *model, struct error *error)
{
    struct tensor_scan scan = {checkpoint, .facts = facts};
    bool ok = true;
    model->names = checkpoint->metadata ? NAMES_IN_GGUF : NAMES_IN_SAFETENSORS;
    for (size_t i = 0; ok && i < checkpoint->count; i++)
        ok = add_tensor(&scan, &checkpoint->tensors[i], error);
    ok = ok && check_scan(&scan, model, error) && list_layers(&scan, model, error);
    free(scan.linears);
    return ok;
}
