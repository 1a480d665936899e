#include "base/random.h"

uint64_t random_next(struct random *random)
{
    random->state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t bits = random->state;
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

size_t random_below(struct random *random, size_t limit)
{
    return (size_t)(random_next(random) % limit);
}

double random_unit(struct random *random)
{
    return (double)(random_next(random) >> 11) * 0x1p-53;
}

void random_fill(struct random *random, float *values, size_t count, float limit)
{
    const float step = limit * 0x1p-31f;
    for (size_t i = 0; i < count; i += 2) {
        const uint64_t bits = random_next(random);
        values[i] = step * (float)(int32_t)(uint32_t)bits;
        if (i + 1 < count)
            values[i + 1] = step * (float)(int32_t)(uint32_t)(bits >> 32);
    }
}
