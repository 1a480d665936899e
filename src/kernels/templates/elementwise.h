/* Element-wise loops: DoRA's norms and the weight updates of training. */
#ifndef KERNELS_TEMPLATES_ELEMENTWISE_H
#define KERNELS_TEMPLATES_ELEMENTWISE_H

#include <float.h>

/* Summing short runs separately keeps precision, and shortens the chain of dependent adds. */
static void sum_squares(const float *panel, size_t inputs, float *sums)
{
    enum { RUN = 16 };
    vec totals[PANEL_VECTORS];
    vec_clear(totals, PANEL_VECTORS);
    for (size_t first = 0; first < inputs; first += RUN) {
        UNROLLED
        for (size_t vector = 0; vector < PANEL_VECTORS; vector++) {
            vec run = vec_splat(0);
            for (size_t k = first; k < first + RUN && k < inputs; k++) {
                const vec value = vec_load(panel + k * PANEL + vector * VECTOR_FLOATS);
                run = vec_fma(value, value, run);
            }
            totals[vector] += run;
        }
    }
    memcpy(sums, totals, sizeof totals);
}

static void multiply_panel(float *panel, size_t inputs, const float *gains)
{
    for (size_t k = 0; k < inputs; k++, panel += PANEL) {
        UNROLLED
        for (size_t lane = 0; lane < PANEL; lane += VECTOR_FLOATS)
            vec_store(panel + lane, vec_load(panel + lane) * vec_load(gains + lane));
    }
}

INLINE vec load_some(const float *from, size_t count)
{
    return count == VECTOR_FLOATS ? vec_load(from) : vec_load_first(from, count);
}

INLINE void store_some(float *to, vec value, size_t count)
{
    if (count == VECTOR_FLOATS)
        vec_store(to, value);
    else
        memcpy(to, &value, count * sizeof(float));
}

INLINE void apply_step(const struct loraprof_update *update, size_t i, size_t count)
{
    const vec step = vec_splat(-update->learning_rate / (float)update->rows);
    store_some(update->weights + i,
               vec_fma(step, load_some(update->gradients + i, count),
                       load_some(update->weights + i, count)),
               count);
    store_some(update->gradients + i, vec_splat(0), count);
}

INLINE void ewc_step(const struct loraprof_update *update, size_t i, size_t count)
{
    const vec step = vec_splat(-update->learning_rate / (float)update->rows);
    const vec weights = load_some(update->weights + i, count);
    const vec pull =
        load_some(update->fisher + i, count) * (-update->learning_rate * update->strength);
    const vec change = vec_fma(pull, weights - load_some(update->anchors + i, count),
                               step * load_some(update->gradients + i, count));
    store_some(update->weights + i, weights + change, count);
    store_some(update->gradients + i, vec_splat(0), count);
}

INLINE void fisher_step(const struct loraprof_update *update, size_t i, size_t count)
{
    const vec gradients = load_some(update->gradients + i, count);
    const vec fisher = vec_fma(gradients * (1 - update->decay), gradients,
                               load_some(update->fisher + i, count) * update->decay);
    store_some(update->fisher + i, vec_select(fisher < FLT_MIN, vec_splat(0), fisher), count);
}

/* Runs name_step over a range. The copy tells the compiler that no store changes the request. */
#define DEFINE_LOOP(name, type)                                                                    \
    static void name(const struct type *shared, size_t first, size_t end)                          \
    {                                                                                              \
        const struct type request = *shared;                                                       \
        for (; first + PANEL <= end; first += PANEL) {                                             \
            UNROLLED                                                                               \
            for (size_t lane = 0; lane < PANEL; lane += VECTOR_FLOATS)                             \
                name##_step(&request, first + lane, VECTOR_FLOATS);                                \
        }                                                                                          \
        for (; first < end; first += VECTOR_FLOATS)                                                \
            name##_step(&request, first,                                                           \
                        end - first < VECTOR_FLOATS ? end - first : VECTOR_FLOATS);                \
    }

DEFINE_LOOP(apply, loraprof_update)
DEFINE_LOOP(ewc, loraprof_update)
DEFINE_LOOP(fisher, loraprof_update)

#endif
