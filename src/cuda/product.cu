/*
 * y = x W', y = x W' + s t B', or y += s t B', where t comes from `shrink`. The last is for ranks
 * that are too large for `expand`.
 */
#include "cuda/tile.cuh"

/* One fragment's inputs for the product with B: the slices of x A', added, scaled and rounded. */
template <class Build>
DEVICE uint2 gather_narrow(const kernel_arguments &p, const float *partials, unsigned fragment)
{
    constexpr int PAIRS = Build::PAIRS;
    const unsigned pair = (fragment * 4 + LANE % 4) * PAIRS, row = LANE / 4;
    /* The lane's index, counted across all tiles of the rank. */
    const unsigned holder = pair * 4 + row / 2;
    const float2 *terms = reinterpret_cast<const float2 *>(partials) + holder * 2 + row % 2;
    float2 total[PAIRS] = {};
#pragma unroll 8
    for (unsigned slice = 0; slice < p.slices; slice++)
        for (int i = 0; i < PAIRS; i++) {
            const float2 term = terms[slice * p.rank_tiles * (TILE_SUMS / 2) + i * TILE_ROWS];
            total[i] = {total[i].x + term.x, total[i].y + term.y};
        }
    typename Build::pair rounded[PAIRS];
    for (int i = 0; i < PAIRS; i++)
        rounded[i] = Build::narrow({total[i].x * p.scale, total[i].y * p.scale});
    uint2 words;
    memcpy(&words, rounded, sizeof words);
    return words;
}

template <class Build, int WIDE>
DEVICE void add_adapter(const kernel_arguments &p, sums (&sum)[PRODUCT_TILES][WIDE], row_tile rows)
{
    const unsigned tile_vectors = p.rank_fragments * WARP_LANES;
    const uint4 *b =
        find_tile(p.b, rows.adapter * p.b_bytes, blockIdx.x * PRODUCT_TILES, p.rank_fragments);
#pragma unroll 1
    for (unsigned f = WARP; f < p.rank_fragments; f += WARPS) {
        uint4 weights[PRODUCT_TILES];
        for (int t = 0; t < PRODUCT_TILES; t++)
            weights[t] = Build::load(p, b + t * tile_vectors + f * WARP_LANES + LANE);
#pragma unroll
        for (int r = 0; r < WIDE; r++) {
            const int count = int(rows.count) - r * TILE_ROWS;
            if (count <= 0)
                break;
            const size_t piece = size_t(blockIdx.y * WIDE + r) * p.slices * p.rank_tiles;
            const uint2 narrow = gather_narrow<Build>(p, p.partials + piece * TILE_SUMS, f);
            for (int t = 0; t < PRODUCT_TILES; t++)
                Build::multiply(p, sum[t][r], weights[t], narrow, count);
        }
    }
}

/* A block makes 32 outputs (the grid's x) of WIDE tiles of rows (y). Its warps share the inputs. */
template <class Build, int WIDE>
static __global__ void __launch_bounds__(MAX_BLOCK_THREADS, 1)
    product(const __grid_constant__ kernel_arguments p)
{
    extern __shared__ float4 shared[];
    constexpr int TILES = PRODUCT_TILES * WIDE;
    const row_tile rows = find_rows(p, blockIdx.y, WIDE * TILE_ROWS);
    const unsigned first = blockIdx.x * PRODUCT_TILES;
    sums sum[PRODUCT_TILES][WIDE] = {};

    /*
     * With an adapter, the kernel before is `shrink`, which the product with W need not wait for.
     */
    if (!p.b)
        await_previous_kernel();
    if (p.w)
        sweep<Build, 2>(p, sum, find_tile(p.w, 0, first, p.in_steps * STEP_FRAGMENTS), rows, 0,
                        p.in_steps);
    else if (WIDE == 1 && WARP == WARPS - 1)
        for (int t = 0; t < PRODUCT_TILES; t++)
            sum[t][0] =
                load_tile<Build>(find_y<Build>(p, rows.first, first + t), p.y_pitch, rows.count);
    if (p.b) {
        await_previous_kernel();
        add_adapter<Build>(p, sum, rows);
    }

    for (int i = 0; i < TILES; i++)
        shared[(WARP * TILES + i) * WARP_LANES + LANE] = as_vector(sum[i / WIDE][i % WIDE]);
    __syncthreads();
#pragma unroll 1
    for (unsigned i = WARP; i < TILES; i += WARPS) {
        const int row = i % WIDE * TILE_ROWS;
        store_tile<Build>(find_y<Build>(p, rows.first + row, first + i / WIDE), p.y_pitch,
                          int(rows.count) - row, add_tiles(shared + i * WARP_LANES, WARPS, TILES));
    }
}

const void *kernel_product(kernel_build wanted, unsigned row_tiles)
{
    if (row_tiles == 1)
        return ADDRESS_OF(product, wanted, 1);
    return row_tiles == 2 ? ADDRESS_OF(product, wanted, 2) : ADDRESS_OF(product, wanted, 4);
}
