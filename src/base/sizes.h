/* Arithmetic on sizes that cannot overflow, and the minimum and maximum of integers. */
#ifndef BASE_SIZES_H
#define BASE_SIZES_H

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define CACHE_LINE ((size_t)64)

/* Sums and products saturate at SIZE_MAX, which then fails any memory check. */
static inline size_t size_add(size_t a, size_t b)
{
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t size_multiply(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t size_divide_up(size_t value, size_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline size_t size_round_up(size_t value, size_t multiple)
{
    return size_multiply(size_divide_up(value, multiple), multiple);
}

static inline size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t size_common_divisor(size_t a, size_t b)
{
    while (b != 0) {
        const size_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

static inline int int_min(int a, int b)
{
    return a < b ? a : b;
}

static inline int int_max(int a, int b)
{
    return a > b ? a : b;
}

static inline int int_clamp(int value, int low, int high)
{
    return int_max(low, int_min(value, high));
}

#endif
