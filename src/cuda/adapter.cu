/* The adapter's own kernels: x A' alone, and all of y += s (x A') B' in one launch. */
#include "cuda/mailbox.cuh"
#include "cuda/tile.cuh"

/* One piece of x A': a tile of the rank, over a slice of the input. Leaves each warp's sums. */
template <class Build>
DEVICE void shrink_piece(const kernel_arguments &p, row_tile rows, unsigned piece, float4 *scratch)
{
    const unsigned slice = piece * p.rank_tiles_inverse >> INVERSE_BITS;
    const unsigned begin = slice * p.slice_steps;
    const uint4 *a = find_tile(p.a, rows.adapter * p.a_bytes, piece - slice * p.rank_tiles,
                               p.in_steps * STEP_FRAGMENTS);
    sums sum[1][1] = {};
    sweep<Build, SHRINK_DEPTH>(p, sum, a, rows, begin, min(begin + p.slice_steps, p.in_steps));
    scratch[threadIdx.x] = as_vector(sum[0][0]);
    __syncthreads();
}

DEVICE float4 add_warps(const kernel_arguments &p, const float4 *scratch)
{
    return as_vector(
        add_tiles(scratch, min(WARPS, (p.slice_steps + SHRINK_DEPTH - 1) / SHRINK_DEPTH), 1));
}

/* The grid is pieces by row tiles. */
template <class Build>
static __global__ void __launch_bounds__(MAX_BLOCK_THREADS, 1)
    shrink(const __grid_constant__ kernel_arguments p)
{
    extern __shared__ float4 shared[];
    const row_tile rows = find_rows(p, blockIdx.y, TILE_ROWS);
    await_previous_kernel();
    shrink_piece<Build>(p, rows, blockIdx.x, shared);
    const size_t piece = size_t(blockIdx.y) * gridDim.x + blockIdx.x;
    if (WARP == 0)
        reinterpret_cast<float4 *>(p.partials)[piece * WARP_LANES + LANE] = add_warps(p, shared);
}

#if __CUDA_ARCH__ >= 900
/* Computes this block's pieces of x A', and sends each to every block of the cluster. */
template <class Build>
DEVICE void share_pieces(const kernel_arguments &p, row_tile rows, mailbox box, float4 *partials,
                         float4 *scratch)
{
    constexpr unsigned SENDING_WARPS = 4;
    const unsigned pieces = p.slices * p.rank_tiles;
    unsigned piece = blockIdx.x;
    if (piece >= pieces)
        box.await_all_open();
#pragma unroll 1
    for (; piece < pieces; piece += gridDim.x) {
        shrink_piece<Build>(p, rows, piece, scratch);
        if (piece == blockIdx.x)
            box.await_all_open();
        if (WARP < SENDING_WARPS && LANE % 4 * 2 < rows.count) {
            const float4 sum = add_warps(p, scratch);
#pragma unroll 1
            for (unsigned block = WARP; block < gridDim.x; block += min(WARPS, SENDING_WARPS))
                box.send(block, partials + piece * WARP_LANES + LANE, sum);
        }
        if (piece + gridDim.x < pieces)
            __syncthreads();
    }
}

/* Adds the slices of x A', then scales and rounds it. */
template <class Build>
DEVICE void gather_pieces(const kernel_arguments &p, row_tile rows, mailbox box,
                          const float4 *partials, typename Build::element *narrow, unsigned pitch)
{
#pragma unroll 1
    for (unsigned tile = WARP; tile < p.rank_tiles; tile += WARPS) {
        box.await_full();
        sums sum = {};
        if (LANE % 4 * 2 < rows.count)
            sum = add_tiles(partials + tile * WARP_LANES, p.slices, p.rank_tiles);
        for (float2 &pair : sum.row)
            pair = {pair.x * p.scale, pair.y * p.scale};
        store_tile<Build>(narrow + tile * TILE_OUTPUTS, pitch, TILE_ROWS, sum);
    }
    __syncthreads();
}
#endif

/*
 * A cluster (the grid's x) shares out x A' for one tile of rows (z), and exchanges the pieces
 * through shared memory. Meanwhile each block's last warp fetches its own outputs' part of B and y.
 * Several clusters (y) may repeat x A' to spread B wider.
 */
template <class Build>
static __global__ void __launch_bounds__(MAX_BLOCK_THREADS, 1)
    cluster(const __grid_constant__ kernel_arguments p)
{
#if __CUDA_ARCH__ >= 900
    using element = typename Build::element;
    extern __shared__ float4 shared[];
    const cluster_memory &at = p.cluster;
    const mailbox box(shared);
    const uint4 *b = reinterpret_cast<const uint4 *>(shared + at.b);
    element *narrow = reinterpret_cast<element *>(shared + at.narrow);
    element *y = reinterpret_cast<element *>(shared + at.y);

    const row_tile rows = find_rows(p, blockIdx.z, TILE_ROWS);
    const unsigned first = min((blockIdx.y * gridDim.x + blockIdx.x) * p.block_tiles, p.out_tiles);
    const unsigned tiles = min(p.block_tiles, p.out_tiles - first);
    const unsigned tile_vectors = p.rank_fragments * WARP_LANES;
    const unsigned b_bytes = tiles * tile_vectors * VECTOR_BYTES;
    const unsigned row_bytes = tiles * TILE_OUTPUTS * sizeof(element);
    const bool fetches = WARP == WARPS - 1;
    if (fetches && LANE == 0) {
        const unsigned piece_bytes = (rows.count + 1) / 2 * 2 * TILE_OUTPUTS * sizeof(float);
        box.open(p.slices * p.rank_tiles * piece_bytes + b_bytes + rows.count * row_bytes);
        if (tiles)
            box.fetch(shared + at.b,
                      find_tile(p.b, rows.adapter * p.b_bytes, first, p.rank_fragments), b_bytes);
    }
    box.announce_open();
    await_previous_kernel();
    if (fetches && LANE < rows.count && tiles)
        box.fetch(y + LANE * at.y_pitch, find_y<Build>(p, rows.first + LANE, first), row_bytes);

    share_pieces<Build>(p, rows, box, shared + at.partials, shared + at.scratch);
    gather_pieces<Build>(p, rows, box, shared + at.partials, narrow, at.narrow_pitch);

    const uint2 *inputs = reinterpret_cast<uint2 *>(narrow + LANE / 4 * at.narrow_pitch) + LANE % 4;
#pragma unroll 1
    for (unsigned tile = WARP; tile < tiles; tile += WARPS) {
        sums sum = load_tile<Build>(y + tile * TILE_OUTPUTS, at.y_pitch, rows.count);
#pragma unroll 2
        for (unsigned f = 0; f < p.rank_fragments; f++)
            Build::multiply(p, sum, b[tile * tile_vectors + f * WARP_LANES + LANE], inputs[4 * f],
                            rows.count);
        store_tile<Build>(find_y<Build>(p, rows.first, first + tile), p.y_pitch, rows.count, sum);
    }
#endif
}

const void *kernel_shrink(kernel_build wanted)
{
    return ADDRESS_OF(shrink, wanted);
}

const void *kernel_cluster(kernel_build wanted)
{
    return ADDRESS_OF(cluster, wanted);
}
