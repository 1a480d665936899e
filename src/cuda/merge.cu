/*
 * W += s B A. Here W is `y`, B is `x`, and `b` is A, packed so that a lane's outputs are adjacent.
 */
#include "cuda/tile.cuh"

/* A lane's 16 bytes of one row of W, plus its sums. */
template <class Build, int TALL>
DEVICE uint4 add_scaled(uint4 vector, const sums (&sum)[TALL], int i, float scale)
{
    typename Build::pair pairs[TALL];
    memcpy(pairs, &vector, sizeof vector);
    for (int t = 0; t < TALL; t++) {
        const float2 old = Build::widen(pairs[t]), term = sum[t].row[i];
        pairs[t] = Build::narrow({fmaf(scale, term.x, old.x), fmaf(scale, term.y, old.y)});
    }
    memcpy(&vector, pairs, sizeof vector);
    return vector;
}

/* A warp updates 128 bytes (the grid's x) of 32 rows (y). */
template <class Build>
static __global__ void __launch_bounds__(MAX_BLOCK_THREADS, 1)
    merge(const __grid_constant__ kernel_arguments p)
{
    constexpr int TALL = VECTOR_BYTES / sizeof(typename Build::pair), WIDE = MERGE_ROW_TILES;
    const unsigned first = (blockIdx.x * WARPS + WARP) * TALL;
    const row_tile rows = find_rows(p, blockIdx.y, WIDE * TILE_ROWS);
    await_previous_kernel();
    if (first >= p.out_tiles)
        return;
    const auto own_row = [](int n) { return n / 2 * TILE_ROWS + LANE % 4 * 2 + n % 2; };
    const auto own_vector = [&](int n) {
        return reinterpret_cast<uint4 *>(find_y<Build>(p, rows.first + own_row(n), first)) +
               LANE / 4;
    };

    uint4 old[2 * WIDE] = {};
    for (int n = 0; n < 2 * WIDE; n++)
        if (own_row(n) < rows.count)
            old[n] = Build::load(p, own_vector(n));

    sums sum[WIDE][TALL] = {};
    const uint4 *a = find_tile(p.b, 0, first, p.rank_fragments) + LANE;
#pragma unroll 1
    for (unsigned f = 0; f < p.rank_fragments; f++) {
        uint4 weights[TALL];
        for (int t = 0; t < TALL; t++)
            weights[t] = Build::load(p, a + (t * p.rank_fragments + f) * WARP_LANES);
#pragma unroll
        for (int r = 0; r < WIDE; r++) {
            const void *b = find_input_row<Build>(p, rows, r);
            const uint2 inputs = static_cast<const uint2 *>(b)[4 * f + LANE % 4];
            for (int t = 0; t < TALL; t++)
                Build::multiply(p, sum[r][t], weights[t], inputs, TILE_ROWS);
        }
    }

#pragma unroll
    for (int n = 0; n < 2 * WIDE; n++)
        if (own_row(n) < rows.count)
            *own_vector(n) = add_scaled<Build>(old[n], sum[n / 2], n % 2, p.scale);
}

const void *kernel_merge(kernel_build wanted)
{
    return ADDRESS_OF(merge, wanted);
}
