/* Seeded pseudo-random numbers. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* SplitMix64. Any state is a good seed. */
struct random {
    uint64_t state;
};

uint64_t random_next(struct random *random);

/* Uniform in [0, limit). */
size_t random_below(struct random *random, size_t limit);

/* Uniform in [0, 1). */
double random_unit(struct random *random);

/* Uniform in [-limit, limit]. */
void random_fill(struct random *random, float *values, size_t count, float limit);

#endif
