/* Defines FAMILY, named FAMILY_NAME, from the including file's vector header and BLOCKING. */
#include "kernels/templates/codecs.h"
#include "kernels/templates/decoder.h"
#include "kernels/templates/elementwise.h"
#include "kernels/templates/float_tiles.h"
#include "kernels/templates/maps.h"

UNINSTRUMENTED static size_t spin_floats(size_t iterations)
{
    volatile vec half = vec_splat(0.5f);
    const vec factor = half;
    vec sums[ACCUMULATORS];
    UNROLLED
    for (size_t i = 0; i < ACCUMULATORS; i++)
        sums[i] = half;
    for (size_t iteration = 0; iteration < iterations; iteration++) {
        UNROLLED
        for (size_t i = 0; i < ACCUMULATORS; i++)
            sums[i] = vec_fma(sums[i], factor, factor);
    }
    UNROLLED
    for (size_t i = 0; i < ACCUMULATORS; i++)
        half = sums[i];
    return iterations * ACCUMULATORS * VECTOR_FLOATS;
}

UNINSTRUMENTED INLINE void read_streams(const char *buffer, size_t bytes, size_t streams,
                                        bool prefetch)
{
    enum { LINES = 8, AHEAD_BYTES = 1024 };
    const size_t stream_bytes = bytes / streams;
    for (size_t at = 0; at < stream_bytes; at += LINES / streams * LINE_BYTES) {
        UNROLLED
        for (size_t i = 0; i < LINES; i++) {
            const char *const line =
                buffer + i % streams * stream_bytes + at + i / streams * LINE_BYTES;
            if (prefetch)
                __builtin_prefetch(line + AHEAD_BYTES, 0, 2);
            UNROLLED
            for (size_t vector = 0; vector < PANEL_VECTORS; vector++)
                (void)((const volatile unaligned_vec *)line)[vector];
        }
    }
}

UNINSTRUMENTED static void read_buffer(const char *buffer, size_t bytes, size_t passes,
                                       struct read_pattern pattern)
{
    for (size_t pass = 0; pass < passes; pass++) {
        UNROLLED
        for (unsigned power = 0; power < 4; power++) {
            if (pattern.streams == 1u << power && pattern.prefetch)
                read_streams(buffer, bytes, 1u << power, true);
            else if (pattern.streams == 1u << power)
                read_streams(buffer, bytes, 1u << power, false);
        }
    }
}

#define FLOAT_LIMITS                                                                               \
    {                                                                                              \
        TILE_ROWS, (size_t)ACCUMULATORS *VECTOR_FLOATS                                             \
    }

/* These were measured on Zen 3. */
#ifndef BLOCKING
#define BLOCKING .expand_floats = 16384, .outer_floats = 4096, .prefetch_short_runs = true
#endif

const struct family FAMILY = {
    .f32 = {FAMILY_NAME, FLOAT_LIMITS, LIST_TILES(f32_tile), .spin = spin_floats},
    .bf16 = {FAMILY_NAME, FLOAT_LIMITS, LIST_TILES(bf16_tile), .spin = spin_floats},
    .blocking = {BLOCKING},
    .dot_rows = DOT_ROWS,
    .dot_sums = ACCUMULATORS,
    .update = LIST_TILES(update_strip),
    .dot = LIST_DOTS(dot_tile),
    .codecs = {[LORAPROF_BF16] = {decode_bf16, encode_bf16},
               [LORAPROF_Q8_0] = {decode_q8, encode_q8},
               [LORAPROF_Q4_0] = {decode_q4, encode_q4}},
    .sum_squares = sum_squares,
    .multiply_panel = multiply_panel,
    .apply = apply,
    .ewc = ewc,
    .fisher = fisher,
    .maps = {EACH_MAP(LIST_MAP)},
    .sum = sum_values,
    .sum_squares_about = sum_squares_about,
    .read = read_buffer,
    .decoder = {rms_norm, rope, swiglu, add, softmax, score_keys, add_values, argmax},
};
