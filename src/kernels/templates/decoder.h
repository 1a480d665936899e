/* The loops of struct decoder_kernels. */
#ifndef KERNELS_TEMPLATES_DECODER_H
#define KERNELS_TEMPLATES_DECODER_H

#include <math.h>

#include "base/sizes.h"
#include "kernels/templates/exponential.h"

enum { SCORE_TOKENS = 4, VALUE_VECTORS = 4 };

/* The next vector of the `left` floats that remain. Lanes beyond their end hold `filler`. */
INLINE vec load_part(const float *from, size_t left, float filler)
{
    if (left >= VECTOR_FLOATS)
        return vec_load(from);
    vec value = vec_splat(filler);
    memcpy(&value, from, left * sizeof(float));
    return value;
}

INLINE void store_part(float *to, size_t left, vec value)
{
    if (left >= VECTOR_FLOATS)
        vec_store(to, value);
    else
        memcpy(to, &value, left * sizeof(float));
}

INLINE float sum_of(vec value)
{
    return vec_sum4(value, value, value, value)[0];
}

static void rms_norm(const float *x, const float *weight, size_t count, float epsilon, float *y)
{
    vec squares = vec_splat(0);
    for (size_t i = 0; i < count; i += VECTOR_FLOATS) {
        const vec value = load_part(x + i, count - i, 0);
        squares = vec_fma(value, value, squares);
    }
    const float scale = 1 / sqrtf(sum_of(squares) / (float)count + epsilon);
    for (size_t i = 0; i < count; i += VECTOR_FLOATS)
        store_part(y + i, count - i,
                   load_part(x + i, count - i, 0) * scale * load_part(weight + i, count - i, 0));
}

static void rope(float *x, const float *cos_sin, size_t half)
{
    for (size_t i = 0; i < half; i += VECTOR_FLOATS) {
        const size_t left = half - i;
        const vec first = load_part(x + i, left, 0), second = load_part(x + half + i, left, 0);
        const vec cosine = load_part(cos_sin + i, left, 0),
                  sine = load_part(cos_sin + half + i, left, 0);
        store_part(x + i, left, first * cosine - second * sine);
        store_part(x + half + i, left, second * cosine + first * sine);
    }
}

static void swiglu(const float *gates, size_t count, float *up)
{
    for (size_t i = 0; i < count; i += VECTOR_FLOATS) {
        const vec value = load_part(gates + i, count - i, 0);
        store_part(up + i, count - i, load_part(up + i, count - i, 0) * value * vec_sigmoid(value));
    }
}

static void add(const float *x, size_t count, float *sum)
{
    for (size_t i = 0; i < count; i += VECTOR_FLOATS)
        store_part(sum + i, count - i,
                   load_part(sum + i, count - i, 0) + load_part(x + i, count - i, 0));
}

/* NaN if some value is not finite. */
static float largest_of(const float *x, size_t count)
{
    vec lanes = vec_splat(x[0]);
    ivec is_finite = ~(ivec){0};
    for (size_t i = 0; i < count; i += VECTOR_FLOATS) {
        const vec value = load_part(x + i, count - i, x[0]);
        lanes = vec_max(lanes, value);
        is_finite &= vec_abs(value) < INFINITY;
    }
    float largest = lanes[0];
    for (size_t lane = 0; lane < VECTOR_FLOATS; lane++) {
        if (!is_finite[lane])
            return NAN;
        largest = lanes[lane] > largest ? lanes[lane] : largest;
    }
    return largest;
}

static void softmax(float *x, size_t count, float scale)
{
    const float largest = largest_of(x, count);
    vec total = vec_splat(0);
    for (size_t i = 0; i < count; i += VECTOR_FLOATS) {
        const vec weight =
            vec_exp_minus((largest - load_part(x + i, count - i, -INFINITY)) * scale);
        total += weight;
        store_part(x + i, count - i, weight);
    }
    const float inverse = 1 / sum_of(total);
    for (size_t i = 0; i < count; i += VECTOR_FLOATS)
        store_part(x + i, count - i, load_part(x + i, count - i, 0) * inverse);
}

static size_t argmax(const float *x, size_t count)
{
    const float largest = largest_of(x, count);
    size_t index = 0;
    while (index < count && x[index] != largest)
        index++;
    return index;
}

INLINE void score_step(vec *sums, const float *query, const float *const *keys, size_t i,
                       size_t left)
{
    const vec value = load_part(query + i, left, 0);
    UNROLLED
    for (size_t key = 0; key < SCORE_TOKENS; key++)
        sums[key] = vec_fma(value, load_part(keys[key] + i, left, 0), sums[key]);
}

INLINE quad score_four(const float *query, const float *const *keys, size_t head_dim)
{
    vec sums[SCORE_TOKENS];
    vec_clear(sums, SCORE_TOKENS);
    size_t i = 0;
    for (; i + VECTOR_FLOATS <= head_dim; i += VECTOR_FLOATS)
        score_step(sums, query, keys, i, VECTOR_FLOATS);
    if (i < head_dim)
        score_step(sums, query, keys, i, head_dim - i);
    return vec_sum4(sums[0], sums[1], sums[2], sums[3]);
}

/* A short last group repeats its last key, so a score does not depend on where a page ends. */
static void score_keys(const struct attention_page *shared)
{
    const struct attention_page page = *shared;
    for (size_t first = 0; first < page.tokens; first += SCORE_TOKENS) {
        const float *keys[SCORE_TOKENS];
        for (size_t key = 0; key < SCORE_TOKENS; key++)
            keys[key] = page.cached + size_min(first + key, page.tokens - 1) * page.head_dim;
        for (size_t head = 0; head < page.heads; head++) {
            const quad four = score_four(page.vectors + head * page.head_dim, keys, page.head_dim);
            float *const scores = page.scores + head * page.scores_stride + first;
            if (first + SCORE_TOKENS <= page.tokens)
                memcpy(scores, &four, sizeof four);
            else
                for (size_t key = 0; first + key < page.tokens; key++)
                    scores[key] = four[key];
        }
    }
}

/* Accumulates `vectors` vectors of one head from element `first` on. `left` is as for load_part. */
INLINE void add_values_part(const struct attention_page *page, size_t head, size_t first,
                            size_t vectors, size_t left)
{
    float *const target = page->vectors + head * page->head_dim + first;
    const float *const weights = page->scores + head * page->scores_stride;
    vec sums[VALUE_VECTORS];
    UNROLLED
    for (size_t i = 0; i < vectors; i++)
        sums[i] = load_part(target + i * VECTOR_FLOATS, left, 0);
    for (size_t token = 0; token < page->tokens; token++) {
        const float *const values = page->cached + token * page->head_dim + first;
        UNROLLED
        for (size_t i = 0; i < vectors; i++)
            sums[i] = vec_fma(vec_splat(weights[token]),
                              load_part(values + i * VECTOR_FLOATS, left, 0), sums[i]);
    }
    UNROLLED
    for (size_t i = 0; i < vectors; i++)
        store_part(target + i * VECTOR_FLOATS, left, sums[i]);
}

static void add_values(const struct attention_page *shared)
{
    const struct attention_page page = *shared;
    const size_t widest = (size_t)VALUE_VECTORS * VECTOR_FLOATS;
    for (size_t head = 0; head < page.heads; head++) {
        size_t first = 0;
        for (; first + widest <= page.head_dim; first += widest)
            add_values_part(&page, head, first, VALUE_VECTORS, VECTOR_FLOATS);
        for (; first < page.head_dim; first += VECTOR_FLOATS)
            add_values_part(&page, head, first, 1, page.head_dim - first);
    }
}

#endif
