#include "model/read/attention_settings.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/json_file.h"
#include "model/read/stated.h"

#define PARTLY_ROTATED "its RoPE rotates only a part of each head, which is not run"
#define NOT_CAUSAL "its attention also sees later tokens, which is not run"

/* What the kinds of scaling take. NaN where it is not stated. */
struct rope {
    size_t pairs;
    double theta, tokens;
    double factor, context, original_context;
    double gain, beta_fast, beta_slow;
    double rotated_share; /* of each head */
    bool truncates;
    const json_t *parameters; /* transformers' own, for the rest */
};

static double number_or(const json_t *value, double otherwise)
{
    return json_is_number(value) ? json_number_value(value) : otherwise;
}

static double parameter(const struct rope *rope, const char *key, double otherwise)
{
    return number_or(json_object_get(rope->parameters, key), otherwise);
}

static double plain_frequency(double theta, size_t pair, size_t pairs)
{
    return pow(theta, -(double)pair / (double)pairs);
}

static double clamp(double value)
{
    return isnan(value) ? value : fmin(1, fmax(0, value));
}

/* Each kind gives one pair's frequency. */

static double keep(const struct rope *rope, size_t pair)
{
    return plain_frequency(rope->theta, pair, rope->pairs);
}

static double scale_linear(const struct rope *rope, size_t pair)
{
    return keep(rope, pair) / rope->factor;
}

static double scale_proportional(const struct rope *rope, size_t pair)
{
    const double rotated = floor(rope->rotated_share * (double)rope->pairs);
    return (double)pair < rotated ? keep(rope, pair) / parameter(rope, "factor", 1) : 0;
}

static double scale_dynamic(const struct rope *rope, size_t pair)
{
    const double stretch = 1 + rope->factor * fmax(0, rope->tokens / rope->context - 1);
    const double pairs = (double)rope->pairs;
    return plain_frequency(rope->theta * pow(stretch, pairs / (pairs - 1)), pair, rope->pairs);
}

/* A mix of the scaled frequency and, for a share of `kept`, the plain one. */
static double blend(const struct rope *rope, size_t pair, double kept)
{
    return keep(rope, pair) * (kept + (1 - kept) / rope->factor);
}

static double scale_llama3(const struct rope *rope, size_t pair)
{
    const double low = parameter(rope, "low_freq_factor", NAN),
                 high = parameter(rope, "high_freq_factor", NAN);
    const double rotations = rope->original_context * keep(rope, pair) / (2 * M_PI);
    return blend(rope, pair, clamp((rotations - low) / (high - low)));
}

/* The pair, as a real number, that makes so many rotations within the original context. */
static double pair_with_rotations(const struct rope *rope, double rotations)
{
    return (double)rope->pairs * log(rope->original_context / (2 * M_PI * rotations)) /
           log(rope->theta);
}

static double scale_yarn(const struct rope *rope, size_t pair)
{
    const double fast = pair_with_rotations(rope, rope->beta_fast > 0 ? rope->beta_fast : 32),
                 slow = pair_with_rotations(rope, rope->beta_slow > 0 ? rope->beta_slow : 1);
    const double first = fmax(0, rope->truncates ? floor(fast) : fast);
    const double last = fmin(2 * (double)rope->pairs - 1, rope->truncates ? ceil(slow) : slow);
    return blend(rope, pair,
                 1 - clamp(((double)pair - first) / (last == first ? 0.001 : last - first)));
}

static double scale_long(const struct rope *rope, size_t pair)
{
    const char *const key = rope->tokens > rope->original_context ? "long_factor" : "short_factor";
    return keep(rope, pair) /
           number_or(json_array_get(json_object_get(rope->parameters, key), pair), NAN);
}

static double yarn_gain(const struct rope *rope)
{
    const double growth = 0.1 * log(fmax(1, rope->factor));
    const double above = parameter(rope, "mscale", 0), below = parameter(rope, "mscale_all_dim", 0);
    return above != 0 && below != 0 ? (1 + growth * above) / (1 + growth * below) : 1 + growth;
}

static double long_gain(const struct rope *rope)
{
    return sqrt(1 + log(fmax(1, rope->factor)) / log(rope->original_context));
}

static const struct scaling {
    const char *name;
    double (*frequency)(const struct rope *rope, size_t pair);
    double (*gain)(const struct rope *rope); /* unless it is stated; NULL for none */
} scalings[] = {
    {"default", keep, NULL},
    {"linear", scale_linear, NULL},
    {"proportional", scale_proportional, NULL},
    {"dynamic", scale_dynamic, NULL},
    {"llama3", scale_llama3, NULL},
    {"yarn", scale_yarn, yarn_gain},
    {"longrope", scale_long, long_gain},
};

static bool apply_scaling(const char *name, struct rope rope, struct attention_settings *settings,
                          struct error *error)
{
    const struct scaling *scaling = scalings;
    while (scaling < scalings + COUNT_OF(scalings) && strcmp(scaling->name, name) != 0)
        scaling++;
    if (scaling == scalings + COUNT_OF(scalings))
        return FAIL(error, "its kind of RoPE scaling, '%.40s', is not known", name);
    if (rope.rotated_share != 1 && scaling->frequency != keep &&
        scaling->frequency != scale_proportional)
        return FAIL(error, PARTLY_ROTATED);
    if (scaling->gain && isnan(rope.factor))
        rope.factor = rope.context / rope.original_context;
    settings->rope_gain = 1;
    if (scaling->gain)
        settings->rope_gain = isnan(rope.gain) ? scaling->gain(&rope) : rope.gain;
    bool are_finite = isfinite(settings->rope_gain);
    for (size_t pair = 0; pair < rope.pairs; pair++) {
        settings->frequencies[pair] = scaling->frequency(&rope, pair);
        are_finite &= isfinite(settings->frequencies[pair]) != 0;
    }
    return are_finite || FAIL(error, "its RoPE scaling, %s, lacks a number that it needs", name);
}

/* transformers' default for the family. */
static double usual_context(const struct model *model)
{
    if (strcmp(model->type, "llama") == 0)
        return 2048;
    return strcmp(model->type, "mistral") == 0 ? 131072 : 32768;
}

static bool read_config(const struct weight_file *file, struct rope rope,
                        struct attention_settings *settings, struct error *error)
{
    const json_t *const config = file->config;
    const char *const activation = json_string_value(json_object_get(config, "hidden_act"));
    if (activation && strcmp(activation, "silu") != 0 && strcmp(activation, "swish") != 0)
        return FAIL(error, "its hidden_act is '%.40s', and only silu is run", activation);
    if (json_is_false(json_object_get(config, "is_causal")))
        return FAIL(error, NOT_CAUSAL);
    /* The older key replaces the newer one whole, with any rope_theta in it. */
    rope.parameters = json_object_get(config, "rope_scaling");
    if (json_object_size(rope.parameters) > 0)
        rope.theta = number_or(json_object_get(config, "rope_theta"), 1e4);
    else
        rope.parameters = json_object_get(config, "rope_parameters");
    if (json_file_get(rope.parameters, "full_attention") ||
        json_file_get(rope.parameters, "sliding_attention"))
        return FAIL(error, "its RoPE is stated for each kind of block, which is not run");
    const char *name = json_string_value(json_object_get(rope.parameters, "rope_type"));
    name = name ? name : json_string_value(json_object_get(rope.parameters, "type"));
    rope.theta = parameter(&rope, "rope_theta", rope.theta);
    rope.factor = parameter(&rope, "factor", NAN);
    rope.context =
        number_or(json_object_get(config, "max_position_embeddings"), usual_context(&file->model));
    rope.rotated_share = parameter(&rope, "partial_rotary_factor",
                                   number_or(json_object_get(config, "partial_rotary_factor"), 1));
    rope.original_context =
        number_or(json_object_get(config, "original_max_position_embeddings"),
                  parameter(&rope, "original_max_position_embeddings", rope.context));
    rope.gain = parameter(&rope, "attention_factor", NAN);
    rope.beta_fast = parameter(&rope, "beta_fast", NAN);
    rope.beta_slow = parameter(&rope, "beta_slow", NAN);
    const json_t *const truncates = json_object_get(rope.parameters, "truncate");
    rope.truncates = !truncates || json_is_true(truncates);
    for (size_t block = 0; block < COUNT_OF(settings->windows); block++)
        settings->windows[block] = model_block_window(&file->model, block);
    return apply_scaling(name ? name : "default", rope, settings, error);
}

/* The converter works Llama 3's and LongRoPE's scaling out, and stores a divisor for each pair. */
static bool divide_by_stored(const struct weight_file *file, const struct rope *rope,
                             struct attention_settings *settings, struct error *error)
{
    const struct checkpoint *const checkpoint = &file->checkpoint;
    const struct tensor *tensor = checkpoint_find(checkpoint, "rope_freqs", ".weight");
    if (!tensor)
        tensor = checkpoint_find(checkpoint,
                                 rope->tokens > rope->original_context ? "rope_factors_long"
                                                                       : "rope_factors_short",
                                 ".weight");
    struct matrix_layout layout;
    float divisors[MAX_ROPE_PAIRS];
    if (tensor && !(matrix_layout_of(checkpoint, tensor, rope->pairs, 1, &layout, error) &&
                    matrix_read_whole(&layout, divisors, error)))
        return false;
    for (size_t pair = 0; tensor && pair < rope->pairs; pair++) {
        settings->frequencies[pair] /= (double)divisors[pair];
        if (!isfinite(settings->frequencies[pair]))
            return FAIL(error, "its %.40s holds a zero or NaN", tensor->name);
    }
    return true;
}

/* llama.cpp applies no sliding window to these architectures. */
static bool read_gguf(const struct weight_file *file, struct rope rope,
                      struct attention_settings *settings, struct error *error)
{
    const json_t *const metadata = file->checkpoint.metadata;
    const size_t rotated = stated_size(gguf_value(metadata, "rope.dimension_count"));
    const char *const name = json_string_value(gguf_value(metadata, "rope.scaling.type"));
    if (rotated != 0 && rotated != 2 * rope.pairs)
        return FAIL(error, PARTLY_ROTATED);
    if (number_or(gguf_value(metadata, "attention.causal"), 1) == 0)
        return FAIL(error, NOT_CAUSAL);
    rope.factor = number_or(gguf_value(metadata, "rope.scaling.factor"),
                            number_or(gguf_value(metadata, "rope.scale_linear"), 0));
    rope.factor = rope.factor == 0 || (name && strcmp(name, "none") == 0) ? 1 : rope.factor;
    rope.context = number_or(gguf_value(metadata, "context_length"), NAN);
    rope.original_context =
        number_or(gguf_value(metadata, "rope.scaling.original_context_length"), rope.context);
    rope.gain = number_or(gguf_value(metadata, "rope.scaling.yarn_attn_factor"), NAN);
    rope.beta_fast = number_or(gguf_value(metadata, "rope.scaling.yarn_beta_fast"), NAN);
    rope.beta_slow = number_or(gguf_value(metadata, "rope.scaling.yarn_beta_slow"), NAN);
    rope.truncates = number_or(gguf_value(metadata, "rope.scaling.yarn_truncate"), 1) != 0;
    if (!apply_scaling(name && strcmp(name, "yarn") == 0 ? name : "linear", rope, settings, error))
        return false;
    settings->rope_gain *= number_or(gguf_value(metadata, "rope.scaling.attn_factor"), 1);
    return divide_by_stored(file, &rope, settings, error);
}

bool attention_settings_read(const struct weight_file *file, size_t tokens,
                             struct attention_settings *settings, struct error *error)
{
    const struct rope rope = {file->model.sizes[SIZE_HEAD_DIM] / 2, file->model.rope_theta,
                              .tokens = (double)tokens, .rotated_share = 1};
    *settings = (struct attention_settings){.rope_gain = 1};
    if (rope.pairs > MAX_ROPE_PAIRS)
        return FAIL(error, "its head_dim is over the limit of %d", 2 * MAX_ROPE_PAIRS);
    return (file->checkpoint.metadata ? read_gguf : read_config)(file, rope, settings, error);
}
