/* The decoder's inner loops other than its matmuls. They are not public. */
#ifndef KERNELS_DECODER_KERNELS_H
#define KERNELS_DECODER_KERNELS_H

#include <loraprof/kernels.h>

/* One page of cached keys or values, and the query heads that attend to it. */
struct attention_page {
    const float *cached; /* tokens x head_dim */
    size_t tokens, heads, head_dim;
    float *vectors;       /* heads x head_dim: the queries, or the attention output */
    float *scores;        /* of the page's first token, for the first head */
    size_t scores_stride; /* from head to head */
};

struct decoder_kernels {
    /* y = x weight / sqrt(mean(x²) + epsilon) */
    void (*rms_norm)(const float *x, const float *weight, size_t count, float epsilon, float *y);
    /* Rotates each pair (x[i], x[i + half]). `cos_sin` holds `half` cosines, then the sines. */
    void (*rope)(float *x, const float *cos_sin, size_t half);
    /* up *= gate sigmoid(gate) */
    void (*swiglu)(const float *gate, size_t count, float *up);
    /* sum += x */
    void (*add)(const float *x, size_t count, float *sum);
    /* x = softmax(scale x), for a positive scale */
    void (*softmax)(float *x, size_t count, float scale);
    /* scores = vectors cachedᵀ */
    void (*score_keys)(const struct attention_page *page);
    /* vectors += scores cached */
    void (*add_values)(const struct attention_page *page);
    /* The index of the first largest value, or `count` if some value is not finite. */
    size_t (*argmax)(const float *x, size_t count);
};

const struct decoder_kernels *decoder_kernels_of(enum loraprof_isa isa);

#endif
