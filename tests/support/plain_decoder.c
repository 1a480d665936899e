#include "support/plain_decoder.h"

#include <math.h>

#include "workloads/verify/rounding.h"

struct pass {
    const struct decoder_weights *weights;
    int adapter;
    size_t block;
};

static void add_adapter(const struct loraprof_adapter *adapter, const double *x, double *y)
{
    static float a[PLAIN_WIDTH * PLAIN_WIDTH], b[PLAIN_WIDTH * PLAIN_WIDTH];
    loraprof_adapter_unpack(adapter, a, b);
    for (size_t r = 0; r < adapter->rank; r++) {
        double bottleneck = 0;
        for (size_t k = 0; k < adapter->in; k++)
            bottleneck += x[k] * (double)a[r * adapter->in + k];
        for (size_t j = 0; j < adapter->out; j++)
            y[j] += (double)adapter->scale * bottleneck * (double)b[j * adapter->rank + r];
    }
}

static struct plain_rows linear(struct pass pass, enum projection projection, struct plain_rows x)
{
    static float w[PLAIN_WIDTH * PLAIN_WIDTH];
    const struct decoder_layer layer = pass.weights->layers[pass.block][projection];
    const size_t in = layer.base.in, out = layer.base.out;
    struct plain_rows y = {{{0}}};
    loraprof_weights_unpack(&layer.base, 0, out, w);
    for (size_t t = 0; t < PLAIN_TOKENS; t++) {
        float whole[PLAIN_WIDTH], rounded[PLAIN_WIDTH];
        for (size_t k = 0; k < PLAIN_WIDTH; k++)
            whole[k] = (float)x.at[t][k];
        rounding_round_inputs_for(layer.base.dtype, whole, in, rounded);
        const bool rounds = dtype_traits[layer.base.dtype].arithmetic != ARITHMETIC_F32;
        for (size_t j = 0; j < out; j++)
            for (size_t k = 0; k < in; k++)
                y.at[t][j] += (rounds ? (double)rounded[k] : x.at[t][k]) * (double)w[j * in + k];
        if (layer.adapters && pass.adapter != NO_ADAPTER)
            add_adapter(&layer.adapters[pass.adapter], x.at[t], y.at[t]);
    }
    return y;
}

static struct plain_rows norm(struct pass pass, enum projection projection, struct plain_rows x)
{
    const float *const gains = pass.weights->layers[pass.block][projection].norm;
    const size_t hidden = pass.weights->spec.hidden;
    for (size_t t = 0; t < PLAIN_TOKENS; t++) {
        double squares = 0;
        for (size_t k = 0; k < hidden; k++)
            squares += x.at[t][k] * x.at[t][k];
        for (size_t k = 0; k < hidden; k++)
            x.at[t][k] *=
                (double)gains[k] / sqrt(squares / (double)hidden + pass.weights->spec.rms_norm_eps);
    }
    return x;
}

static struct plain_rows rotary(struct plain_rows x, size_t heads, const struct decoder_spec *spec)
{
    const size_t head_dim = spec->head_dim;
    for (size_t t = 0; t < PLAIN_TOKENS; t++) {
        for (size_t i = 0; i < heads * head_dim; i++) {
            if (i % head_dim >= head_dim / 2)
                continue;
            const double angle =
                (double)t / pow(spec->rope_theta, 2 * (double)(i % head_dim) / (double)head_dim);
            const double real = x.at[t][i], imaginary = x.at[t][i + head_dim / 2];
            x.at[t][i] = real * cos(angle) - imaginary * sin(angle);
            x.at[t][i + head_dim / 2] = real * sin(angle) + imaginary * cos(angle);
        }
    }
    return x;
}

static struct plain_rows attention(struct pass pass, struct plain_rows x)
{
    const struct decoder_spec *const sizes = &pass.weights->spec;
    const size_t dim = sizes->head_dim;
    const struct plain_rows q = rotary(linear(pass, PROJECT_QUERY, x), sizes->heads, sizes);
    const struct plain_rows k = rotary(linear(pass, PROJECT_KEY, x), sizes->kv_heads, sizes);
    const struct plain_rows v = linear(pass, PROJECT_VALUE, x);
    struct plain_rows mixed = {{{0}}};
    for (size_t i = 0; i < PLAIN_TOKENS * sizes->heads; i++) {
        const size_t t = i / sizes->heads, head = i % sizes->heads;
        const size_t own = head * dim, shared = head * sizes->kv_heads / sizes->heads * dim;
        double scores[PLAIN_TOKENS], total = 0;
        for (size_t past = 0; past <= t; past++) {
            double score = 0;
            for (size_t d = 0; d < dim; d++)
                score += q.at[t][own + d] * k.at[past][shared + d];
            total += scores[past] = exp(score / sqrt((double)dim));
        }
        for (size_t past = 0; past <= t; past++)
            for (size_t d = 0; d < dim; d++)
                mixed.at[t][own + d] += scores[past] / total * v.at[past][shared + d];
    }
    return linear(pass, PROJECT_OUTPUT, mixed);
}

static struct plain_rows mlp(struct pass pass, struct plain_rows x)
{
    const struct plain_rows gate = linear(pass, PROJECT_GATE, x);
    struct plain_rows up = linear(pass, PROJECT_UP, x);
    for (size_t t = 0; t < PLAIN_TOKENS; t++)
        for (size_t j = 0; j < PLAIN_WIDTH; j++)
            up.at[t][j] *= gate.at[t][j] / (1 + exp(-gate.at[t][j]));
    return linear(pass, PROJECT_DOWN, up);
}

static struct plain_rows sum(struct plain_rows x, struct plain_rows y)
{
    for (size_t t = 0; t < PLAIN_TOKENS; t++)
        for (size_t j = 0; j < PLAIN_WIDTH; j++)
            x.at[t][j] += y.at[t][j];
    return x;
}

struct plain_rows plain_decoder_logits(const struct decoder_weights *weights, int adapter,
                                       const uint32_t tokens[PLAIN_TOKENS])
{
    struct plain_rows x;
    for (size_t t = 0; t < PLAIN_TOKENS; t++) {
        float embedding[PLAIN_WIDTH] = {0};
        loraprof_weights_unpack(&weights->layers[0][PROJECT_HEAD].base, tokens[t], 1, embedding);
        for (size_t k = 0; k < PLAIN_WIDTH; k++)
            x.at[t][k] = (double)embedding[k];
    }
    struct pass pass = {weights, adapter, 0};
    for (; pass.block < weights->spec.blocks; pass.block++) {
        x = sum(x, attention(pass, norm(pass, PROJECT_QUERY, x)));
        x = sum(x, mlp(pass, norm(pass, PROJECT_GATE, x)));
    }
    pass.block = 0;
    return linear(pass, PROJECT_HEAD, norm(pass, PROJECT_HEAD, x));
}
