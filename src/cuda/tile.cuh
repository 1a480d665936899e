/* The steps that the kernels have in common. */
#ifndef CUDA_TILE_CUH
#define CUDA_TILE_CUH

#include "cuda/arithmetic.cuh"

#define LANE (threadIdx.x % WARP_LANES)
#define WARP (threadIdx.x / WARP_LANES)
#define WARPS (blockDim.x / WARP_LANES)

/* On Hopper a kernel may start early: this waits for the one before, then lets the next start. */
DEVICE void await_previous_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;\n griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

DEVICE row_tile find_rows(const kernel_arguments &p, unsigned index, unsigned height)
{
    if (p.tiles)
        return p.tiles[index];
    return {index * height, min(height, p.rows - index * height), 0};
}

/* The first vector of a tile of packed weights. */
DEVICE const uint4 *find_tile(const void *weights, size_t offset, unsigned tile, unsigned fragments)
{
    return reinterpret_cast<const uint4 *>(static_cast<const char *>(weights) + offset) +
           size_t(tile) * fragments * WARP_LANES;
}

/* This lane's row of x in the `r`th tile of `rows`. */
template <class Build> DEVICE auto *find_input_row(const kernel_arguments &p, row_tile rows, int r)
{
    const unsigned row = rows.first + min(r * TILE_ROWS + LANE / 4, rows.count - 1);
    return static_cast<const typename Build::element *>(p.x) + size_t(row) * p.x_pitch;
}

template <class Build> DEVICE auto *find_y(const kernel_arguments &p, unsigned row, unsigned tile)
{
    return static_cast<typename Build::element *>(p.y) + size_t(row) * p.y_pitch +
           tile * TILE_OUTPUTS;
}

/* This lane's pair of outputs in the `i`th of its rows of a tile. */
template <class Build>
DEVICE auto *find_pair(typename Build::element *tile, unsigned pitch, unsigned i)
{
    return reinterpret_cast<typename Build::pair *>(tile + (LANE % 4 * 2 + i) * pitch) + LANE / 4;
}

template <class Build>
DEVICE sums load_tile(typename Build::element *tile, unsigned pitch, int rows)
{
    sums sum = {};
    for (int i = 0; i < 2; i++)
        if (int(LANE % 4 * 2) + i < rows)
            sum.row[i] = Build::widen(*find_pair<Build>(tile, pitch, i));
    return sum;
}

template <class Build>
DEVICE void store_tile(typename Build::element *tile, unsigned pitch, int rows, const sums &sum)
{
    for (int i = 0; i < 2; i++)
        if (int(LANE % 4 * 2) + i < rows)
            *find_pair<Build>(tile, pitch, i) = Build::narrow(sum.row[i]);
}

/*
 * Adds x times TALL tiles of weights, over this warp's share of the steps [begin, end). DEPTH steps
 * are loaded before the first is used, since latency is what these kernels wait for. Missing rows
 * repeat the last one.
 */
template <class Build, int DEPTH, int TALL, int WIDE>
DEVICE void sweep(const kernel_arguments &p, sums (&sum)[TALL][WIDE], const uint4 *weights,
                  row_tile rows, unsigned begin, unsigned end)
{
    constexpr int STEP_VECTORS = STEP_FRAGMENTS * WARP_LANES;
#pragma unroll 1
    for (unsigned first = begin + WARP * DEPTH; first < end; first += WARPS * DEPTH) {
        const int steps = end - first;
        uint4 w[DEPTH][TALL][STEP_FRAGMENTS], x[DEPTH][WIDE];
        for (int t = 0; t < TALL; t++) {
            const uint4 *own = weights + (t * p.in_steps + first) * STEP_VECTORS + LANE;
            for (int i = 0; i < DEPTH * STEP_FRAGMENTS; i++)
                if (i / STEP_FRAGMENTS < steps)
                    w[i / STEP_FRAGMENTS][t][i % STEP_FRAGMENTS] =
                        Build::load(p, own + i * WARP_LANES);
        }
        for (int r = 0; r < WIDE; r++) {
            const void *row = find_input_row<Build>(p, rows, r);
            const uint4 *own = static_cast<const uint4 *>(row) + (4 * first + LANE % 4);
            for (int d = 0; d < DEPTH; d++)
                if (d < steps)
                    x[d][r] = Build::load(p, own + 4 * d);
        }
#pragma unroll
        for (int d = 0; d < DEPTH && d < steps; d++)
#pragma unroll
            for (int i = 0; i < TALL * WIDE; i++) {
                const int t = i / WIDE, r = i % WIDE, count = int(rows.count) - r * TILE_ROWS;
                Build::multiply(p, sum[t][r], w[d][t][0], {x[d][r].x, x[d][r].y}, count);
                Build::multiply(p, sum[t][r], w[d][t][1], {x[d][r].z, x[d][r].w}, count);
            }
    }
}

/* A tile of sums in memory is one vector a lane. This adds `count` of them, `stride` apart. */
DEVICE sums add_tiles(const float4 *tiles, unsigned count, unsigned stride)
{
    sums total = {};
#pragma unroll 4
    for (unsigned i = 0; i < count; i++) {
        const float4 term = tiles[i * stride * WARP_LANES + LANE];
        total = {{{total.row[0].x + term.x, total.row[0].y + term.y},
                  {total.row[1].x + term.z, total.row[1].y + term.w}}};
    }
    return total;
}

DEVICE float4 as_vector(const sums &sum)
{
    return {sum.row[0].x, sum.row[0].y, sum.row[1].x, sum.row[1].y};
}

#endif
