#include "model/read/stored_matrix.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/json_file.h"
#include "model/read/stored_roles.h"

enum { MOST_BITS = 8, WORD_BITS = 32, MAX_STATE_BYTES = 4096, WIDEST_FILTER = 32 };

#define BY_BITS(name)                                                                              \
    {                                                                                              \
        NULL, name "1", name "2", name "3", name "4", name "5", name "6", name "7", name "8"       \
    }
static const char *const gptq_names[] = BY_BITS("gptq"), *const awq_names[] = BY_BITS("awq");
static const char *const mlx_names[] = BY_BITS("mlx"), *const int_names[] = BY_BITS("int");

/* What follows a module's name, in the tensors that a quantised matrix needs beside its own. */
static const char *const companions[] = {".scales",
                                         ".biases",
                                         ".qzeros",
                                         ".g_idx",
                                         ".SCB",
                                         ".weight_scale",
                                         ".weight_scale_inv",
                                         ".weight_zero_point",
                                         ".weight.absmax",
                                         ".weight.nested_absmax",
                                         "_scales",
                                         "_scale",
                                         "_scale_inv"};

/* One tensor being unpacked. A packing that is not known leaves the matrix without a type. */
struct packed {
    const struct checkpoint *checkpoint;
    const json_t *config;
    const struct tensor *tensor;
    size_t rows, columns; /* the tensor's last two dimensions */
    struct stored_matrix *matrix;
    struct error *error;
};

static const struct tensor *sibling(const struct packed *packed, const char *ending)
{
    return checkpoint_find(packed->checkpoint, packed->matrix->module, ending);
}

/* 0 if there is no such tensor. */
static size_t last_dimension(const struct tensor *tensor)
{
    return tensor && tensor->dims > 0 ? tensor->shape[tensor->dims - 1] : 0;
}

static bool has_type(const struct tensor *tensor, const char *name)
{
    return strcmp(tensor->type_name, name) == 0;
}

/* The bits of each of `count` values that fill `words`, or 0 if that is no usual number. */
static size_t bits_each(size_t words, size_t count)
{
    const size_t bits = count > 0 ? size_multiply(words, WORD_BITS) / count : 0;
    return bits <= MOST_BITS ? bits : 0;
}

static void set_shape(const struct packed *packed, size_t in, size_t out, const char *type_name)
{
    packed->matrix->in = in;
    packed->matrix->out = out;
    packed->matrix->type_name = type_name;
}

/* GPTQ packs the inputs into rows, and AWQ the outputs into columns, or for GEMV the inputs. */
static void unpack_gptq_or_awq(const struct packed *packed)
{
    const struct tensor *const scales = sibling(packed, ".scales");
    const size_t out = last_dimension(scales), in = last_dimension(sibling(packed, ".g_idx"));
    if (!scales || scales->dims != 2)
        return;
    if (packed->columns == out) {
        const size_t bits = in ? bits_each(packed->rows, in)
                               : bits_each(last_dimension(sibling(packed, ".qzeros")), out);
        if (bits > 0)
            set_shape(packed, in ? in : size_multiply(packed->rows, WORD_BITS) / bits, out,
                      gptq_names[bits]);
    } else if (packed->rows == scales->shape[0]) {
        set_shape(packed, size_multiply(packed->columns, WORD_BITS / 4), packed->rows,
                  awq_names[4]);
    } else {
        set_shape(packed, packed->rows, out, awq_names[bits_each(packed->columns, out)]);
    }
}

/* bitsandbytes flattens a matrix, and keeps its shape as JSON in a small tensor of bytes. */
static bool unpack_4_bits(const struct packed *packed, const struct tensor *state,
                          const char *type_name)
{
    char text[MAX_STATE_BYTES + 1] = "";
    if (state->bytes <= MAX_STATE_BYTES &&
        !checkpoint_read(packed->checkpoint, state, text, packed->error))
        return false;
    json_t *const json = json_file_parse(text, packed->error);
    const json_t *const shape = json_object_get(json, "shape");
    size_t in = 0, out = 0;
    const bool is_sound =
        json_array_size(shape) == 2 &&
        json_file_size(json_array_get(shape, 0), "", 1, MAX_DIMENSION, &out, packed->error) &&
        json_file_size(json_array_get(shape, 1), "", 1, MAX_DIMENSION, &in, packed->error) &&
        size_divide_up(in * out, 2) == packed->tensor->bytes;
    json_decref(json);
    set_shape(packed, in, out, type_name);
    return is_sound || FAIL(packed->error,
                            "%.150s does not give its weight's shape: download the "
                            "file again",
                            state->name);
}

/* 4 bits in groups of 32 fill as many words as 2 in groups of 64, so only the config can tell. */
static bool unpack_mlx(const struct packed *packed, const struct tensor *scales)
{
    const json_t *const all = json_object_get(packed->config, "quantization");
    const json_t *const own = json_object_get(all, packed->matrix->module);
    const json_t *const stated =
        json_file_get(json_file_get(own, "group_size") ? own : all, "group_size");
    size_t group = 0;
    if (!stated)
        return FAIL(packed->error,
                    "%.100s is packed by MLX, whose group size is in the quantization of "
                    "config.json: put that file beside the weights",
                    packed->matrix->module);
    if (!json_file_size(stated, "the config's group_size", 1, MAX_DIMENSION, &group, packed->error))
        return false;
    const size_t in = size_multiply(last_dimension(scales), group);
    const size_t bits = bits_each(packed->columns, in);
    const char *const float_name = bits == 8 ? "mxfp8" : group == 16 ? "nvfp4" : "mxfp4";
    set_shape(packed, in, packed->rows,
              bits && has_type(scales, "u8") ? float_name : mlx_names[bits]);
    return true;
}

/* compressed-tensors keeps a matrix's shape in a tensor of two integers. */
static bool unpack_integers(const struct packed *packed)
{
    const struct tensor *const shape = sibling(packed, ".weight_shape");
    unsigned char bytes[2 * sizeof(uint64_t)];
    if (!shape || tensor_elements(shape) != 2 || shape->bytes > sizeof bytes)
        return true;
    if (!checkpoint_read(packed->checkpoint, shape, bytes, packed->error))
        return false;
    const size_t in = input_file_number(bytes + shape->bytes / 2, shape->bytes / 2);
    set_shape(packed, in, packed->rows, int_names[bits_each(packed->columns, in)]);
    return true;
}

/* Two values a byte, with a scale for each 16 or 32. */
static void unpack_fp4(const struct packed *packed)
{
    const size_t in = size_multiply(packed->columns, 2);
    const size_t groups = last_dimension(sibling(packed, ".weight_scale"));
    if (groups == in / 16 || groups == in / 32)
        set_shape(packed, in, packed->rows, groups == in / 16 ? "nvfp4" : "mxfp4");
}

static bool unpack_weight(const struct packed *packed)
{
    const struct tensor *const tensor = packed->tensor;
    const struct tensor *other;
    if (packed->columns == 1 && (other = sibling(packed, ".weight.quant_state.bitsandbytes__nf4")))
        return unpack_4_bits(packed, other, "nf4");
    if (packed->columns == 1 && (other = sibling(packed, ".weight.quant_state.bitsandbytes__fp4")))
        return unpack_4_bits(packed, other, "fp4");
    if (has_type(tensor, "u32") && (other = sibling(packed, ".scales")))
        return unpack_mlx(packed, other);
    if (has_type(tensor, "i32"))
        return unpack_integers(packed);
    if (has_type(tensor, "u8"))
        unpack_fp4(packed);
    else if (has_type(tensor, "i8") && !sibling(packed, ".weight_shape"))
        set_shape(packed, packed->columns, packed->rows, int_names[8]);
    else if (tensor->type_name[0] == 'f' || has_type(tensor, "bf16"))
        set_shape(packed, packed->columns, packed->rows, tensor->type_name);
    packed->matrix->is_unpacked = tensor->type_name[0] == 'f' || has_type(tensor, "bf16");
    return true;
}

static bool cut_ending(char *name, const char *ending)
{
    const size_t length = strlen(name), start = length - size_min(length, strlen(ending));
    if (start == 0 || strcmp(name + start, ending) != 0)
        return false;
    name[start] = '\0';
    return true;
}

/* Tensors of two dimensions or more that multiply nothing, by the last word of their module. */
static bool is_no_matrix(const char *module, bool is_gguf)
{
    const char *const word = module_name_last_word(module);
    return name_matches("*norm|*norm[0-9]|ln|ln_*|*_ln|lora_*", word) || strstr(module, ".lora_") ||
           (is_gguf &&
            name_matches("*conv*|*lerp*|time_mix_first|time_mix_decay|time_mix_?0|time_mix_?_?",
                         word));
}

static bool is_known_part(const char *name)
{
    return name_matches("*scale*|*bias*|*zero*|*index*|*_ids|*mask*|*pos*|*embed*|*token*|"
                        "*.a_log|*.ssm_?|*.weight[._][gv]|*.parametrizations.*|*.lora_*",
                        name);
}

static bool may_be_stack(const char *name)
{
    return strstr(name, "experts") || strstr(name, "_exps") || strstr(name, "switch_mlp") ||
           strstr(name, "moe.") || strstr(name, "put_linear.");
}

/* A GGUF keeps the keys and values of latent attention as a matrix for each head. */
static void unpack_gguf(const struct packed *packed)
{
    const struct tensor *const tensor = packed->tensor;
    const size_t heads = tensor->dims == 3 && !packed->matrix->stacked ? tensor->shape[0] : 1;
    set_shape(packed, packed->columns, size_multiply(heads, packed->rows), tensor->type_name);
}

static void add_companions(const struct packed *packed)
{
    struct stored_matrix *const matrix = packed->matrix;
    const bool is_plain = packed->tensor->location.type <= STORED_BF16 && matrix->is_unpacked;
    matrix->has_bias = sibling(packed, ".bias") || sibling(packed, "_bias");
    for (size_t i = 0; !is_plain && i < COUNT_OF(companions); i++) {
        const struct tensor *const companion = sibling(packed, companions[i]);
        matrix->bytes = size_add(matrix->bytes, companion ? companion->bytes : 0);
    }
}

/* Leaves the module's name in the matrix, and its shape and type if the packing is known. */
static bool unpack(const struct packed *packed, bool is_weight)
{
    const struct tensor *const tensor = packed->tensor;
    struct stored_matrix *const matrix = packed->matrix;
    if (is_weight && packed->checkpoint->metadata) {
        unpack_gguf(packed);
    } else if (tensor->dims == 2 && cut_ending(matrix->module, ".qweight")) {
        if (has_type(tensor, "i32"))
            unpack_gptq_or_awq(packed);
    } else if (tensor->dims == 4 && has_type(tensor, "u8") &&
               cut_ending(matrix->module, "_blocks")) {
        matrix->stacked = tensor->shape[0];
        set_shape(packed, size_multiply(2 * packed->rows, packed->columns), tensor->shape[1],
                  "mxfp4");
    } else if (is_weight || cut_ending(matrix->module, ".weight_packed") || matrix->stacked) {
        return unpack_weight(packed);
    }
    return true;
}

bool stored_matrix_read(const struct checkpoint *checkpoint, const json_t *config,
                        const struct tensor *tensor, enum tensor_use *use,
                        struct stored_matrix *matrix, struct error *error)
{
    const size_t dims = tensor->dims;
    const bool is_gguf = checkpoint->metadata;
    *use = TENSOR_KNOWN;
    if (dims < 2 || tensor->bytes == 0)
        return true;
    *matrix = (struct stored_matrix){
        .stacked = dims == 3 && may_be_stack(tensor->name) ? tensor->shape[0] : 0,
        .bytes = tensor->bytes};
    text_copy(matrix->module, sizeof matrix->module, tensor->name);
    const bool is_weight = cut_ending(matrix->module, ".weight");
    const bool is_by_head = is_gguf && dims == 3 && name_matches("*.attn_[kv]_b", matrix->module);
    const bool is_convolution = dims > 2 && !matrix->stacked && !is_by_head;
    if (is_weight && is_convolution && !name_matches("*conv*", tensor->name) &&
        size_min(tensor->shape[dims - 2], tensor->shape[dims - 1]) > WIDEST_FILTER)
        *use = TENSOR_UNKNOWN;
    if (is_weight ? is_convolution || is_no_matrix(matrix->module, is_gguf)
                  : is_known_part(tensor->name) && !strstr(tensor->name, ".qweight") &&
                        !strstr(tensor->name, ".weight_packed"))
        return true;
    const struct packed packed = {
        checkpoint, config, tensor, tensor->shape[dims - 2], tensor->shape[dims - 1],
        matrix,     error};
    if (!unpack(&packed, is_weight))
        return false;
    *use = matrix->type_name ? TENSOR_MATRIX : TENSOR_UNKNOWN;
    if (*use == TENSOR_MATRIX)
        add_companions(&packed);
    cut_ending(matrix->module, ".base_layer");
    return true;
}

bool stored_matrix_has_conv1d_name(const struct stored_matrix *matrix)
{
    const char *const dot = strrchr(matrix->module, '.');
    return matrix->is_unpacked && matrix->stacked == 0 && dot &&
           (text_starts_with(dot, ".c_") || strcmp(dot, ".q_attn") == 0);
}

bool stored_matrix_shows_conv1d(const struct stored_matrix *matrix)
{
    return stored_matrix_has_conv1d_name(matrix) && matrix->in > matrix->out &&
           (module_name_ends_with(matrix->module, "c_attn") ||
            module_name_ends_with(matrix->module, "c_fc"));
}

bool stored_matrix_is_transposed_stack(const struct stored_matrix *matrix, size_t hidden)
{
    return matrix->stacked > 0 && matrix->is_unpacked &&
           (stored_layer_is_down(matrix->module) ? matrix->in : matrix->out) == hidden;
}
