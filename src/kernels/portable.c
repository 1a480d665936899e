/* Plain C. Loops over four lanes let a compiler use whatever vectors every CPU of its target has.
 */
#include <stddef.h>

#define FAMILY portable_family
enum { VECTOR_FLOATS = 4, ACCUMULATORS = 8, TILE_ROWS = 2, DOT_ROWS = 2 };

typedef struct {
    float lanes[VECTOR_FLOATS];
} vec;

static inline vec vec_splat(float value)
{
    return (vec){{value, value, value, value}};
}

static inline vec vec_load(const float *from)
{
    return (vec){{from[0], from[1], from[2], from[3]}};
}

static inline vec vec_load_first(const float *from, size_t count)
{
    return (vec){{from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0}};
}

static inline void vec_store(float *to, vec value)
{
    for (size_t i = 0; i < VECTOR_FLOATS; i++)
        to[i] = value.lanes[i];
}

static inline vec vec_add(vec a, vec b)
{
    for (size_t i = 0; i < VECTOR_FLOATS; i++)
        a.lanes[i] += b.lanes[i];
    return a;
}

static inline vec vec_fma(vec a, vec b, vec c)
{
    for (size_t i = 0; i < VECTOR_FLOATS; i++)
        c.lanes[i] += a.lanes[i] * b.lanes[i];
    return c;
}

static inline vec vec_hold(vec value)
{
    return value;
}

static inline float vec_sum(vec value)
{
    return (value.lanes[0] + value.lanes[2]) + (value.lanes[1] + value.lanes[3]);
}

static inline void vec_sum4(vec a, vec b, vec c, vec d, float *sums)
{
    vec_store(sums, (vec){{vec_sum(a), vec_sum(b), vec_sum(c), vec_sum(d)}});
}

#include "kernels/tiles.h"
