/* The loops of struct training_kernels. */
#ifndef KERNELS_TEMPLATES_TRAINING_H
#define KERNELS_TEMPLATES_TRAINING_H

#include "kernels/templates/decoder.h"
#include "kernels/templates/elementwise.h"

/* The lanes that interleave two vectors, from lane i of each on. */
#define ZIP_2(i) (i), (i) + VECTOR_FLOATS
#define ZIP_4(i) ZIP_2(i), ZIP_2((i) + 1)
#define ZIP_8(i) ZIP_4(i), ZIP_4((i) + 2)
#define ZIP_16(i) ZIP_8(i), ZIP_8((i) + 4)
#define ZIP_OF(floats, i) ZIP_##floats(i)
#define ZIP(floats, i) ZIP_OF(floats, i)
#ifdef __clang__
#define vec_zip(a, b, i) __builtin_shufflevector(a, b, ZIP(VECTOR_FLOATS, i))
#else
#define vec_zip(a, b, i) __builtin_shuffle(a, b, (ivec){ZIP(VECTOR_FLOATS, i)})
#endif

/* Interleaving the upper and lower rows, once for each bit of the width, transposes a square. */
INLINE void transpose_square(const float *from, size_t from_stride, float *to, size_t to_stride)
{
    enum { HALF = VECTOR_FLOATS / 2 };
    vec rows[VECTOR_FLOATS], zipped[VECTOR_FLOATS];
    UNROLLED
    for (size_t i = 0; i < VECTOR_FLOATS; i++)
        rows[i] = vec_load(from + i * from_stride);
    UNROLLED
    for (size_t round = 0; round < (size_t)__builtin_ctz(VECTOR_FLOATS); round++) {
        UNROLLED
        for (size_t i = 0; i < HALF; i++) {
            zipped[2 * i] = vec_zip(rows[i], rows[HALF + i], 0);
            zipped[2 * i + 1] = vec_zip(rows[i], rows[HALF + i], HALF);
        }
        UNROLLED
        for (size_t i = 0; i < VECTOR_FLOATS; i++)
            rows[i] = zipped[i];
    }
    UNROLLED
    for (size_t i = 0; i < VECTOR_FLOATS; i++)
        vec_store(to + i * to_stride, rows[i]);
}

static void transpose_panel(const float *from, size_t from_stride, float *to, size_t to_stride)
{
    for (size_t row = 0; row < PANEL; row += VECTOR_FLOATS)
        for (size_t column = 0; column < PANEL; column += VECTOR_FLOATS)
            transpose_square(from + row * from_stride + column, from_stride,
                             to + column * to_stride + row, to_stride);
}

static void weigh_scores(const struct running_softmax *shared, float *scores, size_t keys)
{
    const struct running_softmax softmax = *shared;
    for (size_t query = 0; query < QUERY_BLOCK; query += VECTOR_FLOATS) {
        const vec earlier = vec_load(softmax.largest + query);
        vec largest = earlier;
        for (size_t key = 0; key < keys; key++)
            largest = vec_max(largest, vec_load(scores + key * QUERY_BLOCK + query));
        const vec rescale = vec_exp_minus(largest - earlier);
        vec sum = vec_load(softmax.sums + query) * rescale;
        for (size_t key = 0; key < keys; key++) {
            float *const at = scores + key * QUERY_BLOCK + query;
            const vec weight = vec_exp_minus(largest - vec_load(at));
            vec_store(at, weight);
            sum += weight;
        }
        vec_store(softmax.largest + query, largest);
        vec_store(softmax.sums + query, sum);
        for (size_t i = 0; i < softmax.head_dim; i++) {
            float *const at = softmax.outputs + i * QUERY_BLOCK + query;
            vec_store(at, vec_load(at) * rescale);
        }
    }
}

static void score_gradients(float *scores, float *gradients, size_t keys, const float *log_sums,
                            const float *deltas)
{
    for (size_t i = 0; i < keys * QUERY_BLOCK; i += VECTOR_FLOATS) {
        const vec probability =
            vec_exp_minus(vec_load(log_sums + i % QUERY_BLOCK) - vec_load(scores + i));
        vec_store(scores + i, probability);
        vec_store(gradients + i,
                  probability * (vec_load(gradients + i) - vec_load(deltas + i % QUERY_BLOCK)));
    }
}

/* Summing short runs separately keeps precision over a large vocabulary. */
static void cross_entropy(const struct loraprof_cross_entropy *loss, size_t row)
{
    enum { RUN = 1024 };
    const size_t count = loss->vocabulary, label = loss->labels[row];
    const float *const logits = loss->logits + row * count;
    float *const gradients = loss->gradients + row * count;
    const float largest = largest_of(logits, count), labelled = logits[label];
    float total = 0;
    for (size_t first = 0; first < count; first += RUN) {
        vec run = vec_splat(0);
        for (size_t i = first; i < size_min(first + RUN, count); i += VECTOR_FLOATS) {
            const vec weight = vec_exp_minus(largest - load_part(logits + i, count - i, -INFINITY));
            store_part(gradients + i, count - i, weight);
            run += weight;
        }
        total += sum_of(run);
    }
    const float factor = loss->scale / total;
    for (size_t i = 0; i < count; i += VECTOR_FLOATS)
        store_part(gradients + i, count - i, load_part(gradients + i, count - i, 0) * factor);
    gradients[label] -= loss->scale;
    loss->losses[row] = logf(total) + (largest - labelled);
}

/* A row is normalised as (value - centre) x scale. */
struct spread {
    float centre, scale;
};

INLINE struct spread spread_of(const struct loraprof_norm *norm, const float *row)
{
    const size_t count = norm->width;
    vec sum = vec_splat(0), squares = vec_splat(0);
    for (size_t i = 0; norm->centres && i < count; i += VECTOR_FLOATS)
        sum += load_part(row + i, count - i, 0);
    const float centre = sum_of(sum) / (float)count;
    for (size_t i = 0; i < count; i += VECTOR_FLOATS) {
        const vec value = load_part(row + i, count - i, centre) - centre;
        squares = vec_fma(value, value, squares);
    }
    return (struct spread){centre, 1 / sqrtf(sum_of(squares) / (float)count + norm->epsilon)};
}

static void norm_row(const struct loraprof_norm *shared, size_t row)
{
    const struct loraprof_norm norm = *shared;
    const size_t count = norm.width, first = row * count;
    for (size_t i = 0; i < count; i += VECTOR_FLOATS)
        store_part(norm.sum + first + i, count - i,
                   load_part(norm.x + first + i, count - i, 0) +
                       load_part(norm.residual + first + i, count - i, 0));
    const struct spread spread = spread_of(&norm, norm.sum + first);
    for (size_t i = 0; i < count; i += VECTOR_FLOATS)
        store_part(norm.y + first + i, count - i,
                   (load_part(norm.sum + first + i, count - i, 0) - spread.centre) * spread.scale *
                       load_part(norm.gains + i, count - i, 0));
}

static void norm_row_backward(const struct loraprof_norm *shared, size_t row)
{
    const struct loraprof_norm norm = *shared;
    const size_t count = norm.width, first = row * count;
    const struct spread spread = spread_of(&norm, norm.sum + first);
    vec sum = vec_splat(0), along = vec_splat(0);
    for (size_t i = 0; i < count; i += VECTOR_FLOATS) {
        const vec gradient =
            load_part(norm.dy + first + i, count - i, 0) * load_part(norm.gains + i, count - i, 0);
        sum += gradient;
        along =
            vec_fma(gradient, load_part(norm.sum + first + i, count - i, 0) - spread.centre, along);
    }
    const float mean = norm.centres ? sum_of(sum) / (float)count : 0;
    const float slope = sum_of(along) * spread.scale * spread.scale / (float)count;
    for (size_t i = 0; i < count; i += VECTOR_FLOATS) {
        const vec gradient =
            load_part(norm.dy + first + i, count - i, 0) * load_part(norm.gains + i, count - i, 0);
        const vec centred = load_part(norm.sum + first + i, count - i, 0) - spread.centre;
        store_part(norm.dx + first + i, count - i,
                   load_part(norm.dsum + first + i, count - i, 0) +
                       (gradient - mean - centred * slope) * spread.scale);
    }
}

/* Both activations are x sigmoid(x (linear + cubic x²)). */
struct bend {
    float linear, cubic;
};

INLINE struct bend bend_of(const struct loraprof_activation *activation)
{
    return activation->is_gelu ? (struct bend){1.5957691f, 0.071354816f} : (struct bend){1, 0};
}

INLINE void activate_step(const struct loraprof_activation *activation, size_t i, size_t count)
{
    const struct bend bend = bend_of(activation);
    const vec x = load_some(activation->x + i, count);
    const vec y = x * vec_sigmoid(x * (bend.linear + bend.cubic * x * x));
    store_some(activation->y + i, activation->up ? y * load_some(activation->up + i, count) : y,
               count);
}

INLINE void activate_backward_step(const struct loraprof_activation *activation, size_t i,
                                   size_t count)
{
    const struct bend bend = bend_of(activation);
    const vec x = load_some(activation->x + i, count), curve = bend.cubic * x * x;
    const vec gate = vec_sigmoid(x * (bend.linear + curve));
    vec dy = load_some(activation->dy + i, count);
    if (activation->up) {
        const vec up = load_some(activation->up + i, count);
        store_some(activation->dup + i, dy * x * gate, count);
        dy *= up;
    }
    store_some(activation->dx + i, dy * gate * (1 + x * (1 - gate) * (bend.linear + 3 * curve)),
               count);
}

INLINE vec unless_subnormal(vec value)
{
    return vec_select(vec_abs(value) < FLT_MIN, vec_splat(0), value);
}

INLINE void adamw_step(const struct adamw_factors *factors, size_t i, size_t count)
{
    const struct loraprof_adamw *const update = &factors->update;
    const vec gradients = load_some(update->gradients + i, count);
    const vec first = unless_subnormal(load_some(update->first_moments + i, count) * update->beta1 +
                                       gradients * (1 - update->beta1));
    const vec second =
        unless_subnormal(load_some(update->second_moments + i, count) * update->beta2 +
                         gradients * gradients * (1 - update->beta2));
    const vec root = second * vec_inverse_root(vec_max(second, vec_splat(2 * FLT_MIN)));
    store_some(update->weights + i,
               load_some(update->weights + i, count) * factors->decay -
                   factors->step * first / (root * factors->root_scale + update->epsilon),
               count);
    store_some(update->first_moments + i, first, count);
    store_some(update->second_moments + i, second, count);
    store_some(update->gradients + i, vec_splat(0), count);
}

DEFINE_LOOP(activate, loraprof_activation)
DEFINE_LOOP(activate_backward, loraprof_activation)
DEFINE_LOOP(adamw, adamw_factors)

#define TRAINING_KERNELS                                                                           \
    {                                                                                              \
        transpose_panel, weigh_scores, score_gradients, cross_entropy, norm_row,                   \
            norm_row_backward, activate, activate_backward, adamw                                  \
    }

#endif
