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
 *   vec_load_bf16(p)                    from bf16
 *   vec_look_up(table, v)               one of 16 floats for each lane, by its lowest four bits
 *   ivec_store_bytes(p, v)              each lane as an int8
 *
 * A tile's size is a constant once it is inlined, so its sums stay in registers.
 */
#ifndef KERNELS_TEMPLATES_VECTOR_H
#define KERNELS_TEMPLATES_VECTOR_H

#include <string.h>

#include "kernels/family.h"

#define INLINE static inline __attribute__((always_inline))
#define ROLLED _Pragma("GCC unroll 1")

/* With a check on each access, unrolled tiles would take twenty minutes to compile. */
#ifdef __SANITIZE_ADDRESS__
#define UNROLLED ROLLED
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif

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

INLINE vec vec_min(vec a, vec b)
{
    return vec_select(a < b, a, b);
}

/* Towards zero. */
INLINE ivec ivec_of(vec value)
{
    return __builtin_convertvector(value, ivec);
}

INLINE vec vec_of(ivec value)
{
    return __builtin_convertvector(value, vec);
}

/* As roundf(): halves go away from zero. */
INLINE ivec vec_round(vec value)
{
    const uvec nearly_half = (uvec)vec_splat(0x1.fffffep-2f) | ((uvec)value & 0x80000000u);
    return ivec_of(value + (vec)nearly_half);
}

/* To the nearest, and halves to even. */
INLINE vec vec_round_to_bf16(vec value)
{
    const uvec bits = (uvec)value;
    return (vec)((bits + 0x7fffu + (bits >> 16 & 1u)) & 0xffff0000u);
}

INLINE void vec_clear(vec *sums, size_t count)
{
    UNROLLED
    for (size_t i = 0; i < count; i++)
        sums[i] = vec_splat(0);
}

/* Defines kind_IxJ for every size, and lists them as a table. Those that do not fit stay empty. */
/* clang-format off */
#define FOUR(item, i, ...) item(i, 1, __VA_ARGS__) item(i, 2, __VA_ARGS__) item(i, 3, __VA_ARGS__) item(i, 4, __VA_ARGS__)
#define SIX(item, i, ...) FOUR(item, i, __VA_ARGS__) item(i, 5, __VA_ARGS__) item(i, 6, __VA_ARGS__)
#define FOUR_ROWS(row, ...) row(1, __VA_ARGS__) row(2, __VA_ARGS__) row(3, __VA_ARGS__) row(4, __VA_ARGS__)
#define EIGHT_ROWS(row, ...) FOUR_ROWS(row, __VA_ARGS__) row(5, __VA_ARGS__) row(6, __VA_ARGS__) row(7, __VA_ARGS__) row(8, __VA_ARGS__)

#define DEFINE(i, j, kind, type, rows, sums) \
    static void kind##_##i##x##j(const struct type *request) { if ((i) <= (rows) && (i) * (j) <= (sums)) kind(i, j, request); }
#define DEFINE_FOUR(...) FOUR(DEFINE, __VA_ARGS__)
#define DEFINE_SIX(...) SIX(DEFINE, __VA_ARGS__)
#define DEFINE_TILES(kind, type, rows, sums) EIGHT_ROWS(DEFINE_FOUR, kind, type, rows, (sums) / PANEL_VECTORS)
#define DEFINE_DOTS(kind) FOUR_ROWS(DEFINE_SIX, kind, dot_tile, DOT_ROWS, ACCUMULATORS)

#define LIST(i, j, kind) kind##_##i##x##j,
#define LIST_FOUR(i, kind) {FOUR(LIST, i, kind)},
#define LIST_SIX(i, kind) {SIX(LIST, i, kind)},
#define LIST_TILES(kind) {EIGHT_ROWS(LIST_FOUR, kind)}
#define LIST_DOTS(kind) {FOUR_ROWS(LIST_SIX, kind)}
/* clang-format on */

#endif
