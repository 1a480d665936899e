/* The inner loops behind loraprof/training.h, other than its matmuls. */
#ifndef KERNELS_TRAINING_KERNELS_H
#define KERNELS_TRAINING_KERNELS_H

#include <loraprof/training.h>

/* Attention takes so many queries at a time, side by side, so that a softmax needs no shuffles. */
enum { QUERY_BLOCK = 64 };

/* A softmax over keys that come a block at a time. Each row has QUERY_BLOCK floats. */
struct running_softmax {
    float *largest, *sums; /* a row each */
    float *outputs;        /* head_dim rows, not yet divided by the sums */
    size_t head_dim;
};

/* AdamW's settings, as the factors that one step multiplies by. */
struct adamw_factors {
    struct loraprof_adamw update;
    float decay, step, root_scale;
};

struct training_kernels {
    /* Of 16 x 16 floats. Strides are in floats. */
    void (*transpose)(const float *from, size_t from_stride, float *to, size_t to_stride);

    /* Turns a row of scores for each key into weights, and rescales what earlier keys gave. */
    void (*weigh_scores)(const struct running_softmax *softmax, float *scores, size_t keys);

    /* Turns scores into probabilities, and the probabilities' gradients into the scores'. */
    void (*score_gradients)(float *scores, float *gradients, size_t keys, const float *log_sums,
                            const float *deltas);

    /* For one row. */
    void (*cross_entropy)(const struct loraprof_cross_entropy *loss, size_t row);
    void (*norm)(const struct loraprof_norm *norm, size_t row);
    void (*norm_backward)(const struct loraprof_norm *norm, size_t row);

    /* From element `first` to `end`. */
    void (*activation)(const struct loraprof_activation *activation, size_t first, size_t end);
    void (*activation_backward)(const struct loraprof_activation *activation, size_t first,
                                size_t end);
    void (*adamw)(const struct adamw_factors *factors, size_t first, size_t end);
};

#endif
