/*
 * The rest of a training step, beside the adapter's own kernels in kernels.h, whose rules hold here
 * too. Activations are f32, with a row for each token. A gradient is written, not added to. Every
 * weight but the adapter's is frozen, and so gets no gradient.
 */
#ifndef LORAPROF_TRAINING_H
#define LORAPROF_TRAINING_H

#include <loraprof/kernels.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The scratch size for every kernel here. `head_dim` is 0 if attention is not run. */
size_t loraprof_training_scratch_bytes(const struct loraprof_settings *settings, size_t head_dim);

/*
 * dx = dy W, from the same packed weights as the forward pass. dy is not quantised, but with
 * BF16_BF16 it is rounded to bf16.
 */
void loraprof_linear_backward(const struct loraprof_context *context,
                              const struct loraprof_weights *weights, size_t batch, const float *dy,
                              float *dx);

/*
 * y = softmax(q kᵀ / sqrt(head_dim)) v, within each sequence. A row of q or y has `heads` heads
 * side by side, and a row of k or v has `kv_heads`, which must divide that.
 */
struct loraprof_attention {
    size_t sequences, tokens; /* tokens in each */
    size_t heads, kv_heads, head_dim;
    bool is_causal;
    const float *q, *k, *v;
    float *y;
    float *log_sums; /* `heads` for each row. With y, that is all that the backward pass needs */

    const float *dy;
    float *dq, *dk, *dv;
};

void loraprof_attention(const struct loraprof_context *context,
                        const struct loraprof_attention *attention);
void loraprof_attention_backward(const struct loraprof_context *context,
                                 const struct loraprof_attention *attention);

/*
 * Rotates each pair (x[i], x[i + head_dim / 2]) of every head. `cos_sin` has a row for each of
 * `tokens` positions: head_dim / 2 cosines, then the sines. Negated sines give the backward pass.
 */
struct loraprof_rope {
    size_t sequences, tokens, heads, head_dim; /* head_dim is even */
    const float *cos_sin, *x;
    float *y; /* may be x */
};

void loraprof_rope(const struct loraprof_context *context, const struct loraprof_rope *rope);

/* The residual connection and the norm after it: sum = x + residual; y = gains norm(sum) */
struct loraprof_norm {
    size_t rows, width;
    bool centres; /* LayerNorm, without a bias; otherwise RMSNorm */
    float epsilon;
    const float *gains, *x, *residual;
    float *sum, *y;

    const float *dy, *dsum;
    float *dx; /* the residual's gradient too */
};

void loraprof_norm(const struct loraprof_context *context, const struct loraprof_norm *norm);
void loraprof_norm_backward(const struct loraprof_context *context,
                            const struct loraprof_norm *norm);

/* y = f(x) up, where f is SiLU, or GELU in its tanh form. `up` and `dup` may be NULL. */
struct loraprof_activation {
    size_t count;
    bool is_gelu;
    const float *x, *up;
    float *y;

    const float *dy;
    float *dx, *dup;
};

void loraprof_activation(const struct loraprof_context *context,
                         const struct loraprof_activation *activation);
void loraprof_activation_backward(const struct loraprof_context *context,
                                  const struct loraprof_activation *activation);

/* Each row's loss in nats, and the gradient of scale x their sum. The logits must be finite. */
struct loraprof_cross_entropy {
    size_t rows, vocabulary;
    const float *logits;
    const uint32_t *labels;
    float scale;
    float *losses;
    float *gradients; /* may be the logits */
};

void loraprof_cross_entropy(const struct loraprof_context *context,
                            const struct loraprof_cross_entropy *loss);

/*
 * One step of AdamW as PyTorch defines it, and then dw = 0. The moments start as zeros, and one
 * that is too small to be normal becomes 0.
 */
struct loraprof_adamw {
    size_t count;
    float *weights, *gradients;
    float *first_moments, *second_moments;
    size_t step; /* from 1 */
    float learning_rate, beta1, beta2, epsilon, weight_decay;
};

void loraprof_adamw(const struct loraprof_context *context, const struct loraprof_adamw *update);

#ifdef __cplusplus
}
#endif

#endif
