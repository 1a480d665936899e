/* y += s (x A') B': `shrink` then `expand`, or both at once in `cluster`. */
#include "cuda/tile.cuh"

/* One piece of x A': one tile of the rank over one slice of the input. Stores each warp's sums. */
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
#define CLUSTER_BARRIER(step) asm volatile("barrier.cluster." step ".aligned;" ::: "memory")

/* Computes this block's pieces of x A', and sends each to every block of the cluster. */
template <class Build>
DEVICE void share_pieces(const kernel_arguments &p, row_tile rows, float4 *partials,
                         float4 *scratch)
{
    constexpr unsigned SENDING_WARPS = 4;
    const unsigned pieces = p.slices * p.rank_tiles;
    unsigned piece = blockIdx.x;
    if (piece >= pieces)
        CLUSTER_BARRIER("wait");
#pragma unroll 1
    for (; piece < pieces; piece += gridDim.x) {
        shrink_piece<Build>(p, rows, piece, scratch);
        if (piece == blockIdx.x)
            CLUSTER_BARRIER("wait");
        if (WARP < SENDING_WARPS && LANE % 4 * 2 < rows.count) {
            const float4 sum = add_warps(p, scratch);
#pragma unroll 1
            for (unsigned block = WARP; block < gridDim.x; block += min(WARPS, SENDING_WARPS))
                static_cast<float4 *>(
                    __cluster_map_shared_rank(partials, block))[piece * WARP_LANES + LANE] = sum;
        }
        if (piece + gridDim.x < pieces)
            __syncthreads();
    }
    __syncwarp();
    CLUSTER_BARRIER("arrive.release");
    CLUSTER_BARRIER("wait.acquire");
}

#endif

/* Starts a copy into shared memory, which `threads` threads share. This is the `thread`th. */
DEVICE void fetch(void *to, const void *from, unsigned vectors, unsigned thread, unsigned threads)
{
    const unsigned shared = unsigned(__cvta_generic_to_shared(to));
#pragma unroll 1
    for (unsigned i = thread; i < vectors; i += threads)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared + i * VECTOR_BYTES),
                     "l"(static_cast<const uint4 *>(from) + i)
                     : "memory");
}

/* A block's share of y += s t B': some tiles of outputs, with their B and y in shared memory. */
template <class Build> struct expansion {
    using element = typename Build::element;
    const kernel_arguments &p;
    float4 *shared;
    row_tile rows;
    unsigned first, tiles;

    __device__ expansion(const kernel_arguments &p, float4 *shared)
        : p(p), shared(shared), rows(find_rows(p, blockIdx.z, TILE_ROWS)),
          first(min((blockIdx.y * gridDim.x + blockIdx.x) * p.block_tiles, p.out_tiles)),
          tiles(min(p.block_tiles, p.out_tiles - first))
    {
    }

    /* The last warps fetch first, since they may have no part of x A' to compute. */
    __device__ void fetch_operands() const
    {
        fetch(shared + p.at.b, find_tile(p.b, rows.adapter * p.b_bytes, first, p.rank_fragments),
              tiles * p.rank_fragments * WARP_LANES, blockDim.x - 1 - threadIdx.x, blockDim.x);
        element *y = reinterpret_cast<element *>(shared + p.at.y);
#pragma unroll 1
        for (unsigned row = WARPS - 1 - WARP; row < rows.count; row += WARPS)
            fetch(y + row * p.at.y_pitch, find_y<Build>(p, rows.first + row, first),
                  tiles * (TILE_OUTPUTS * sizeof(element) / VECTOR_BYTES), LANE, WARP_LANES);
    }

    /* Adds the slices of x A', then scales and rounds it. */
    __device__ void gather(const float4 *partials) const
    {
        element *narrow = reinterpret_cast<element *>(shared + p.at.narrow);
#pragma unroll 1
        for (unsigned tile = WARP; tile < p.rank_tiles; tile += WARPS) {
            sums sum = {};
            if (LANE % 4 * 2 < rows.count)
                sum = add_tiles(partials + tile * WARP_LANES, p.slices, p.rank_tiles);
            for (float2 &pair : sum.row)
                pair = {pair.x * p.scale, pair.y * p.scale};
            store_tile<Build>(narrow + tile * TILE_OUTPUTS, p.at.narrow_pitch, TILE_ROWS, sum);
        }
    }

    __device__ void finish(const float4 *partials) const
    {
        gather(partials);
        asm volatile("cp.async.wait_all;" ::: "memory");
        __syncthreads();
        const element *row =
            reinterpret_cast<element *>(shared + p.at.narrow) + LANE / 4 * p.at.narrow_pitch;
        const uint2 *inputs = reinterpret_cast<const uint2 *>(row) + LANE % 4;
        element *y = reinterpret_cast<element *>(shared + p.at.y);
#pragma unroll 1
        for (unsigned tile = WARP; tile < tiles; tile += WARPS) {
            const uint4 *b = find_tile(shared + p.at.b, 0, tile, p.rank_fragments) + LANE;
            sums sum = load_tile<Build>(y + tile * TILE_OUTPUTS, p.at.y_pitch, rows.count);
#pragma unroll 2
            for (unsigned f = 0; f < p.rank_fragments; f++)
                Build::multiply(p, sum, b[f * WARP_LANES], inputs[4 * f], rows.count);
            store_tile<Build>(find_y<Build>(p, rows.first, first + tile), p.y_pitch, rows.count,
                              sum);
        }
    }
};

/*
 * Runs after `shrink`; on Hopper its loads overlap `shrink`. The grid is outputs (x) by row tiles
 * (z).
 */
template <class Build>
static __global__ void __launch_bounds__(MAX_BLOCK_THREADS, 2)
    expand(const __grid_constant__ kernel_arguments p)
{
    extern __shared__ float4 shared[];
    const expansion<Build> own(p, shared);
    own.fetch_operands();
    await_previous_kernel();
    own.finish(reinterpret_cast<const float4 *>(p.partials) +
               size_t(blockIdx.z) * p.slices * p.rank_tiles * WARP_LANES);
}

/*
 * Both steps in one launch. A cluster (the grid's x) shares out x A' for one tile of rows (z), and
 * exchanges the pieces through shared memory. Several clusters (y) may repeat that to spread B
 * wider.
 */
template <class Build>
static __global__ void __launch_bounds__(MAX_BLOCK_THREADS, 1)
    cluster(const __grid_constant__ kernel_arguments p)
{
#if __CUDA_ARCH__ >= 900
    extern __shared__ float4 shared[];
    /* No block may be written to before it has started. */
    CLUSTER_BARRIER("arrive.relaxed");
    const expansion<Build> own(p, shared);
    await_previous_kernel();
    own.fetch_operands();
    share_pieces<Build>(p, own.rows, shared + p.at.partials, shared + p.at.scratch);
    own.finish(shared + p.at.partials);
#endif
}

const void *kernel_expand(kernel_build wanted)
{
    return ADDRESS_OF(expand, wanted);
}

const void *kernel_shrink(kernel_build wanted)
{
    return ADDRESS_OF(shrink, wanted);
}

const void *kernel_cluster(kernel_build wanted)
{
    return ADDRESS_OF(cluster, wanted);
}
