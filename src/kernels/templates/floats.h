/* Defines FAMILY_WITH() from the including file's vector header and FAMILY_NAME. */
#include "kernels/templates/codecs.h"
#include "kernels/templates/decoder.h"
#include "kernels/templates/elementwise.h"
#include "kernels/templates/factor_tiles.h"
#include "kernels/templates/float_tiles.h"
#include "kernels/templates/maps.h"
#include "kernels/templates/nf4_tiles.h"
#include "kernels/templates/training.h"

DEFINE_TILES(f32_tile, dense_tile, TILE_ROWS, ACCUMULATORS)
DEFINE_TILES(f16_tile, dense_tile, TILE_ROWS, ACCUMULATORS)
DEFINE_TILES(bf16_tile, dense_tile, TILE_ROWS, ACCUMULATORS)
DEFINE_TILES(nf4_tile, dense_tile, TILE_ROWS, ACCUMULATORS)

static void round_inputs_to_bf16(const float *x, size_t count, void *to)
{
    for (size_t i = 0; i < count; i += VECTOR_FLOATS)
        store_part((float *)to + i, count - i, vec_round_to_bf16(load_part(x + i, count - i, 0)));
}

UNINSTRUMENTED INLINE void read_streams(char *buffer, size_t bytes, size_t streams, bool prefetch,
                                        size_t written)
{
    enum { LINES = 8, AHEAD_BYTES = 1024 };
    const size_t stream_bytes = bytes / streams;
    for (size_t at = 0; at < stream_bytes; at += LINES / streams * LINE_BYTES) {
        UNROLLED
        for (size_t i = 0; i < LINES; i++) {
            char *const line = buffer + i % streams * stream_bytes + at + i / streams * LINE_BYTES;
            if (prefetch)
                __builtin_prefetch(line + AHEAD_BYTES, 0, 2);
            UNROLLED
            for (size_t vector = 0; vector < PANEL_VECTORS; vector++) {
                const vec value = ((volatile unaligned_vec *)line)[vector];
                /* Whole streams are written where that is possible. */
                if (i % streams * (LINES / streams) + i / streams < written)
                    ((volatile unaligned_vec *)line)[vector] = value;
            }
        }
    }
}

UNINSTRUMENTED static void read_buffer(char *buffer, size_t bytes, size_t passes,
                                       struct read_pattern pattern)
{
    for (size_t pass = 0; pass < passes; pass++) {
        UNROLLED
        for (unsigned power = 0; power < 4; power++) {
            if (pattern.streams != 1u << power)
                continue;
            if (pattern.written > 0)
                read_streams(buffer, bytes, 1u << power, pattern.prefetch, pattern.written);
            else if (pattern.prefetch)
                read_streams(buffer, bytes, 1u << power, true, 0);
            else
                read_streams(buffer, bytes, 1u << power, false, 0);
        }
    }
}

#define FLOAT_FAMILY(tile, shift, convert)                                                         \
    &(const struct dense_family)                                                                   \
    {                                                                                              \
        FAMILY_NAME, FLOAT_LIMITS, LIST_TILES(tile), {shift, sizeof(float) << (shift), convert},   \
            spin_floats                                                                            \
    }

static const struct dense_families float_families = {
    {[LORAPROF_F32] = FLOAT_FAMILY(f32_tile, 0, NULL),
     [LORAPROF_F16] = FLOAT_FAMILY(f16_tile, 0, NULL),
     [LORAPROF_BF16] = FLOAT_FAMILY(bf16_tile, 0, NULL),
     [LORAPROF_BF16_BF16] = FLOAT_FAMILY(bf16_tile, 0, round_inputs_to_bf16),
     [LORAPROF_NF4] = FLOAT_FAMILY(nf4_tile, 6, pad_for_nf4)}};

/* The arguments are the members of struct blocking. */
#define FAMILY_WITH(...)                                                                           \
    {                                                                                              \
        .floats = &float_families, .blocking = {__VA_ARGS__}, .limits = FLOAT_LIMITS,              \
        .dot_rows = DOT_ROWS, .dot_sums = ACCUMULATORS,                                            \
        .factors = {[LORAPROF_F32] = &f32_factors,                                                 \
                    [LORAPROF_F16] = &f16_factors,                                                 \
                    [LORAPROF_BF16] = &bf16_factors},                                              \
        .codecs = {LIST_CODECS}, .sum_squares = sum_squares, .multiply_panel = multiply_panel,     \
        .apply = apply, .ewc = ewc, .fisher = fisher, .maps = {EACH_MAP(LIST_MAP)},                \
        .sum = sum_values, .sum_squares_about = sum_squares_about, .read = read_buffer,            \
        .decoder = {rms_norm, rope, swiglu, add, softmax, score_keys, add_values, argmax},         \
        .training = TRAINING_KERNELS,                                                              \
    }

#define ZEN_3_BLOCKING                                                                             \
    .expand_floats = 16384, .outer_floats = 4096, .short_tile_depth = SHALLOW_DEPTH,               \
    .alternating_rows = SIZE_MAX, .swept_rows = 32, .prefetch_short_runs = true,                   \
    .cached = {TILE_MAX_PANELS, DOT_MAX_RANKS, 4096, true},                                        \
    .from_memory = {TILE_MAX_PANELS, DOT_MAX_RANKS, 4096, true}
