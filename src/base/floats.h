/* Loops over arrays of floats, for untimed work. They are written for the compiler to vectorise. */
#ifndef BASE_FLOATS_H
#define BASE_FLOATS_H

#include <stdbool.h>
#include <stddef.h>

/* Short runs are summed in floats, and those sums in a double. */
double floats_dot(const float *a, const float *b, size_t count);

void floats_scale(float *values, size_t count, float factor);

/* sum += factor x values. The two must not overlap. */
void floats_add_scaled(const float *values, size_t count, float factor, float *sum);

bool floats_are_finite(const float *values, size_t count);

#endif
