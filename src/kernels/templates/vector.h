/*
 * Each inner loop is written once, in this folder, on the compiler's generic vectors. An
 * instruction set's header sets VECTOR_FLOATS, includes this file, and adds:
 *
 *   ACCUMULATORS, TILE_ROWS, DOT_ROWS   how large a tile its registers hold
 *   vec_fma(a, b, c)                    a b + c
 *   vec_fma_in_place(a, b, c)           the same, from registers, into the register of c
 *   HOLD(variable)                      makes the compiler have it in a register
 *   vec_load_first(p, n)                n floats, then zeros; it reads no further
 *   vec_sum4(a, b, c, d)                the sum of each one's lanes, as a quad
 *   vec_largest(v)                      the largest lane
 *   vec_load_halves, vec_store_halves   to and from IEEE f16
 *   ivec_store_bytes(p, v)              each lane as an int8
 *
 * A tile's size is a constant once it is inlined, so its sums stay in registers.
 */
#ifndef KERNELS_TEMPLATES_VECTOR_H
#define KERNELS_TEMPLATES_VECTOR_H

#include <string.h>

#include "kernels/family.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32")

/* For a loop that measures the machine's peak. Instrumented, it would time the sanitizer. */
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "undefined", "thread")))

enum { VECTOR_BYTES = VECTOR_FLOATS * 4, PANEL_VECTORS = PANEL / VECTOR_FLOATS };

typedef float vec __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t ivec __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t uvec __attribute__((vector_size(VECTOR_BYTES)));
typedef float quad __attribute__((vector_size(16)));
typedef float unaligned_vec __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));

INLINE vec vec_load(const void *from)
{
    return *(const unaligned_vec *)from;
}

INLINE void vec_store(void *to, vec value)
{
    *(unaligned_vec *)to = value;
}

/* Unlike adding zero, subtracting it changes no value, so it costs nothing. */
INLINE vec vec_splat(float value)
{
    return value - (vec){0};
}

INLINE ivec ivec_splat_bytes(const int8_t *four)
{
    int32_t word;
    memcpy(&word, four, sizeof word);
    return word + (ivec){0};
}

INLINE vec vec_select(ivec mask, vec if_set, vec otherwise)
{
    return (vec)((mask & (ivec)if_set) | (~mask & (ivec)otherwise));
}

INLINE vec vec_abs(vec value)
{
    return (vec)((uvec)value & 0x7fffffffu);
}

INLINE vec vec_max(vec a, vec b)
{
    return vec_select(a > b, a, b);
}

INLINE vec vec_of(ivec value)
{
    return __builtin_convertvector(value, vec);
}

/* As roundf(): halves go away from zero. */
INLINE ivec vec_round(vec value)
{
    const uvec nearly_half = (uvec)vec_splat(0x1.fffffep-2f) | ((uvec)value & 0x80000000u);
    return __builtin_convertvector(value + (vec)nearly_half, ivec);
}

INLINE void vec_clear(vec *sums, size_t count)
{
    UNROLLED
    for (size_t i = 0; i < count; i++)
        sums[i] = vec_splat(0);
}

/* Defines kind_IxJ for every size, and lists them as a table. */
/* clang-format off */
#define FOUR(item, kind, i) item(kind, i, 1) item(kind, i, 2) item(kind, i, 3) item(kind, i, 4)
#define SIX(item, kind, i) FOUR(item, kind, i) item(kind, i, 5) item(kind, i, 6)
#define FOUR_ROWS(row, kind) row(kind, 1) row(kind, 2) row(kind, 3) row(kind, 4)
#define EIGHT_ROWS(row, kind) FOUR_ROWS(row, kind) row(kind, 5) row(kind, 6) row(kind, 7) row(kind, 8)

#define DEFINE(kind, i, j) static void kind##_##i##x##j(const kind##_request *request) { kind(i, j, request); }
#define DEFINE_FOUR(kind, i) FOUR(DEFINE, kind, i)
#define DEFINE_SIX(kind, i) SIX(DEFINE, kind, i)
#define DEFINE_TILES(kind, type) typedef struct type kind##_request; EIGHT_ROWS(DEFINE_FOUR, kind)
#define DEFINE_DOTS(kind, type) typedef struct type kind##_request; FOUR_ROWS(DEFINE_SIX, kind)

#define LIST(kind, i, j) kind##_##i##x##j,
#define LIST_FOUR(kind, i) {FOUR(LIST, kind, i)},
#define LIST_SIX(kind, i) {SIX(LIST, kind, i)},
#define LIST_TILES(kind) {EIGHT_ROWS(LIST_FOUR, kind)}
#define LIST_DOTS(kind) {FOUR_ROWS(LIST_SIX, kind)}
/* clang-format on */

#endif
