/* The decoder's inner loops other than its projections, for each instruction set. */
#ifndef DECODER_VECTORS_H
#define DECODER_VECTORS_H

#include <loraprof/kernels.h>

/* Neighbouring keys or values, and the query heads that share them. */
struct attention_run {
    const float *cached; /* tokens x head_dim */
    size_t tokens, heads, head_dim;
    float *vectors; /* heads x head_dim */
    float *scores;  /* of the run's first token, for the first head */
    size_t scores_stride;
};

struct vectors {
    /* y = x gains / sqrt(mean(x²) + epsilon) */
    void (*rms_norm)(const float *x, const float *gains, size_t count, float epsilon, float *y);
    /* Turns each pair (x[i], x[i + half]). `turns` holds the cosines, then the sines. */
    void (*rotate)(float *x, const float *rope_cos_sin, size_t half);
    /* up = up gate sigmoid(gate) */
    void (*gate)(const float *gate, size_t count, float *up);
    void (*add)(const float *x, size_t count, float *sum);
    /* x = softmax(scale x), for a positive scale */
    void (*softmax)(float *x, size_t count, float scale);
    /* scores = vectors cachedᵀ */
    void (*score)(const struct attention_run *run);
    /* vectors += scores cached */
    void (*blend)(const struct attention_run *run);
    /* The place of the first largest value, or `count` if some value is not finite. */
    size_t (*find_largest)(const float *x, size_t count);
};

extern const struct vectors portable_vectors, avx2_vectors, avx512_vectors, neon_vectors;

const struct vectors *vectors_of(enum loraprof_isa isa);

#endif
