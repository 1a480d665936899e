/* The passes of the element-wise operations. Fused and separate ones share one loop. */
#ifndef KERNELS_TEMPLATES_MAPS_H
#define KERNELS_TEMPLATES_MAPS_H

#include "kernels/templates/elementwise.h"
#include "kernels/templates/exponential.h"

INLINE vec vec_relu(vec x)
{
    return vec_select(x < 0, vec_splat(0), x);
}

INLINE vec inverse_deviation(vec variance)
{
    return vec_inverse_root(variance + NORM_EPSILON);
}

#define IN(index) load_some(map->in[index] + i, count)

/* clang-format off */
#define EACH_MAP(item)                                                                             \
    item(MAP_ADD, IN(0) + IN(1))                                                                   \
    item(MAP_SUBTRACT, IN(0) - IN(1))                                                              \
    item(MAP_MULTIPLY, IN(0) * IN(1))                                                              \
    item(MAP_SHIFT, IN(0) + map->shift)                                                            \
    item(MAP_SCALE, IN(0) * map->factor)                                                           \
    item(MAP_RELU, vec_relu(IN(0)))                                                                \
    item(MAP_SIGMOID, vec_sigmoid(IN(0)))                                                          \
    item(MAP_TANH, vec_tanh(IN(0)))                                                                \
    item(MAP_INVERSE_DEVIATION, inverse_deviation(IN(0)))                                          \
    item(MAP_RELU_ADD, vec_relu(IN(0) + IN(1)))                                                    \
    item(MAP_ADD_MUL, (IN(0) + IN(1)) * IN(2))                                                     \
    item(MAP_MUL_ADD, vec_fma(IN(0), IN(1), IN(2)))                                                \
    item(MAP_SIGMOID_MUL, vec_sigmoid(IN(0)) * IN(1))                                              \
    item(MAP_TANH_SCALE, vec_tanh(IN(0)) * map->factor)                                            \
    item(MAP_ADD_RELU_MUL, vec_relu(IN(0) + IN(1)) * IN(2))                                        \
    item(MAP_GAIN, inverse_deviation(IN(0)) * IN(1))                                               \
    item(MAP_NORM_BY_GAIN, vec_fma(IN(0) - IN(1), IN(2), IN(3)))                                   \
    item(MAP_BATCH_NORM, vec_fma(IN(0) - IN(1), inverse_deviation(IN(2)) * IN(3), IN(4)))          \
    item(MAP_LAYER_NORM, vec_fma((IN(0) + map->shift) * map->factor, IN(1), IN(2)))
/* clang-format on */

#define DEFINE_MAP(name, formula)                                                                  \
    INLINE void run_##name##_step(const struct map *map, size_t i, size_t count)                   \
    {                                                                                              \
        store_some(map->out + i, formula, count);                                                  \
    }                                                                                              \
    DEFINE_LOOP(run_##name, map)
#define LIST_MAP(name, formula) [name] = run_##name,

EACH_MAP(DEFINE_MAP)

INLINE vec add_term(vec sum, vec x, vec centre, bool squares)
{
    if (squares)
        return vec_fma(x - centre, x - centre, sum);
    return sum + x;
}

INLINE float add_terms(const float *x, size_t count, float centre, bool squares)
{
    enum { SUMS = 4, STEP = SUMS * VECTOR_FLOATS };
    const vec centres = vec_splat(centre);
    vec sums[SUMS];
    vec_clear(sums, SUMS);
    for (; count >= STEP; count -= STEP, x += STEP) {
        UNROLLED
        for (size_t i = 0; i < SUMS; i++)
            sums[i] = add_term(sums[i], vec_load(x + i * VECTOR_FLOATS), centres, squares);
    }
    for (; count >= VECTOR_FLOATS; count -= VECTOR_FLOATS, x += VECTOR_FLOATS)
        sums[0] = add_term(sums[0], vec_load(x), centres, squares);
    const quad parts = vec_sum4(sums[0], sums[1], sums[2], sums[3]);
    float total = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    for (size_t i = 0; i < count; i++)
        total += squares ? (x[i] - centre) * (x[i] - centre) : x[i];
    return total;
}

static float sum_values(const float *x, size_t count)
{
    return add_terms(x, count, 0, false);
}

static float sum_squares_about(const float *x, size_t count, float centre)
{
    return add_terms(x, count, centre, true);
}

#endif
