#include "cuda/plan.h"

#include "base/sizes.h"

struct planner {
    struct launch_plan *plan;
    const struct cuda_problem *problem;
    const struct cuda_knobs *knobs;
    const struct cuda_device *device;
};

static unsigned divide_up(size_t value, size_t divisor)
{
    return (unsigned)size_divide_up(value, divisor);
}

static unsigned clamp(size_t value, size_t low, size_t high)
{
    return (unsigned)size_max(low, size_min(value, high));
}

size_t plan_row_tiles(const struct cuda_problem *problem, struct row_tile *tiles)
{
    size_t count = 0;
    unsigned first = 0;
    for (unsigned adapter = 0; adapter < problem->adapters; adapter++)
        for (size_t left = problem->group_rows[adapter]; left; count++) {
            const unsigned rows = clamp(left, 1, TILE_ROWS);
            if (tiles)
                tiles[count] = (struct row_tile){first, rows, adapter};
            first += rows;
            left -= rows;
        }
    return count;
}

/* A warp for each piece of work, unless the knob says otherwise. */
static unsigned choose_threads(const struct planner *planner, size_t warps)
{
    const unsigned wanted = planner->knobs->block_threads;
    return wanted ? wanted : WARP_LANES * clamp(warps, 2, MAX_BLOCK_THREADS / WARP_LANES);
}

/* Slices the input dimension so that x A' has about `pieces` pieces for each tile of rows. */
static void choose_split(const struct planner *planner, size_t pieces)
{
    enum { LEAST_STEPS = 8 };
    struct kernel_arguments *p = &planner->plan->arguments;
    const unsigned automatic =
        clamp(pieces / p->rank_tiles, 1, divide_up(p->in_steps, LEAST_STEPS));
    p->slice_steps =
        divide_up(p->in_steps, planner->knobs->split ? planner->knobs->split : automatic);
    p->slices = divide_up(p->in_steps, p->slice_steps);
}

static void add(const struct planner *planner, struct kernel_launch launch)
{
    planner->plan->launches[planner->plan->launch_count++] = launch;
}

static void add_shrink(const struct planner *planner)
{
    struct launch_plan *plan = planner->plan;
    const struct kernel_arguments *p = &plan->arguments;
    const size_t processors = planner->device->multiprocessors;
    choose_split(planner, size_min(8 * processors / plan->row_tiles, (size_t)8 * p->rank_tiles));
    const unsigned pieces = p->slices * p->rank_tiles;
    const size_t most_warps = pieces * plan->row_tiles > processors / 2 ? 4 : 8;
    const unsigned threads =
        choose_threads(planner, size_min(most_warps, divide_up(p->slice_steps, SHRINK_DEPTH)));
    plan->partials_bytes = plan->row_tiles * pieces * TILE_SUMS * sizeof(float);
    add(planner, (struct kernel_launch){
                     KERNEL_SHRINK, .uses_a = true, .grid = {pieces, (unsigned)plan->row_tiles, 1},
                     .block_threads = threads, .shared_bytes = (size_t)threads * VECTOR_BYTES});
}

static void add_product(const struct planner *planner, bool uses_w, bool uses_b)
{
    const struct kernel_arguments *p = &planner->plan->arguments;
    const size_t all_tiles = planner->plan->row_tiles;
    unsigned row_tiles = !uses_w ? 1 : all_tiles > 2 ? 4 : (unsigned)all_tiles;
    const unsigned threads = choose_threads(
        planner,
        !uses_w ? p->rank_fragments : size_min(divide_up(p->in_steps, 2), all_tiles > 4 ? 8 : 16));
    add(planner,
        (struct kernel_launch){
            KERNEL_PRODUCT, row_tiles, .uses_w = uses_w, .uses_b = uses_b,
            .grid = {divide_up(p->out_tiles, PRODUCT_TILES), divide_up(all_tiles, row_tiles), 1},
            .block_threads = threads,
            .shared_bytes = (size_t)threads * VECTOR_BYTES * PRODUCT_TILES * row_tiles});
}

/* Rows are padded so that a warp's accesses fall in different banks. */
static struct shared_memory lay_out_shared(const struct planner *planner,
                                           const struct kernel_launch *launch)
{
    const struct kernel_arguments *p = &planner->plan->arguments;
    const unsigned vector = divide_up(VECTOR_BYTES, cuda_type_bytes(planner->problem->type));
    struct shared_memory at = {.narrow_pitch = p->rank_tiles * TILE_OUTPUTS + 2 * vector,
                               .y_pitch = p->block_tiles * TILE_OUTPUTS + vector};
    at.partials = launch->uses_a ? launch->block_threads : 0;
    at.b = at.partials + (launch->uses_a ? p->slices * p->rank_tiles * WARP_LANES : 0);
    at.narrow = at.b + p->block_tiles * p->rank_fragments * WARP_LANES;
    at.y = at.narrow + TILE_ROWS * at.narrow_pitch / vector;
    at.end = at.y + clamp(p->rows, 1, TILE_ROWS) * at.y_pitch / vector;
    return at;
}

/* False if a block's share does not fit in shared memory. */
static bool add_expansion(const struct planner *planner, struct kernel_launch launch)
{
    struct kernel_arguments *p = &planner->plan->arguments;
    p->at = lay_out_shared(planner, &launch);
    launch.uses_b = true;
    launch.grid[2] = (unsigned)planner->plan->row_tiles;
    launch.shared_bytes = (size_t)p->at.end * VECTOR_BYTES;
    if (launch.shared_bytes > planner->device->block_shared_bytes)
        return false;
    add(planner, launch);
    return true;
}

/* False where two launches are faster: eight blocks are too few for a large A. */
static bool add_cluster(const struct planner *planner)
{
    enum { BLOCKS = 8, MOST_CLUSTERS = 8, MOST_A_STEPS = 256 };
    struct kernel_arguments *p = &planner->plan->arguments;
    const size_t row_tiles = planner->plan->row_tiles;
    if (row_tiles > MOST_CLUSTERS || p->in_steps * p->rank_tiles > MOST_A_STEPS)
        return false;
    const unsigned clusters = clamp(MOST_CLUSTERS / row_tiles, 1, divide_up(p->out_tiles, BLOCKS));
    choose_split(planner, BLOCKS);
    p->block_tiles = divide_up(p->out_tiles, (size_t)BLOCKS * clusters);
    const size_t warps = size_max(divide_up(p->slice_steps, SHRINK_DEPTH) + 1, p->block_tiles + 1);
    return add_expansion(
        planner,
        (struct kernel_launch){KERNEL_CLUSTER, .uses_a = true, .grid = {BLOCKS, clusters},
                               .block_threads = choose_threads(planner, size_max(warps, 8))});
}

static bool add_expand(const struct planner *planner)
{
    enum { MOST_FRAGMENTS = 64, MOST_TILES = 32 };
    struct kernel_arguments *p = &planner->plan->arguments;
    const size_t share =
        divide_up(p->out_tiles * planner->plan->row_tiles, planner->device->multiprocessors);
    p->block_tiles = clamp(size_min(share, MOST_FRAGMENTS / p->rank_fragments), 1, MOST_TILES);
    return add_expansion(
        planner, (struct kernel_launch){
                     KERNEL_EXPAND, .grid = {divide_up(p->out_tiles, p->block_tiles), 1},
                     .block_threads = choose_threads(planner, clamp(p->block_tiles, 4, 8))});
}

static void add_forward(const struct planner *planner)
{
    if (!planner->knobs->no_clusters && add_cluster(planner))
        return;
    add_shrink(planner);
    if (!add_expand(planner))
        add_product(planner, false, true);
}

static void add_merge(const struct planner *planner)
{
    const struct cuda_problem *problem = planner->problem;
    struct kernel_arguments *p = &planner->plan->arguments;
    const unsigned threads = choose_threads(planner, 4);
    const size_t block_bytes = (size_t)threads / WARP_LANES * MERGE_ROW_BYTES;
    p->rows = (unsigned)problem->out;
    p->out_tiles = divide_up(problem->in, TILE_OUTPUTS);
    add(planner, (struct kernel_launch){
                     KERNEL_MERGE, .uses_b = true,
                     .grid = {divide_up(problem->in * cuda_type_bytes(problem->type), block_bytes),
                              divide_up(problem->out, (size_t)MERGE_ROW_TILES * TILE_ROWS), 1},
                     .block_threads = threads});
}

static bool check_knobs(const struct cuda_knobs *knobs, struct error *error)
{
    const unsigned vector = knobs->vector_bytes;
    if (knobs->block_threads % WARP_LANES || knobs->block_threads > MAX_BLOCK_THREADS)
        return FAIL(error, "a block of %u threads is not possible: use a multiple of %d up to %d",
                    knobs->block_threads, WARP_LANES, MAX_BLOCK_THREADS);
    if (vector && vector != 4 && vector != 8 && vector != VECTOR_BYTES)
        return FAIL(error, "a vector of %u bytes is not possible: use 4, 8 or 16", vector);
    if (knobs->split > MAX_SPLIT)
        return FAIL(error, "a split of %u is not possible: use 1 to %d", knobs->split, MAX_SPLIT);
    return true;
}

bool plan_launches(struct launch_plan *plan, const struct cuda_problem *problem,
                   enum cuda_method method, const struct cuda_knobs *knobs,
                   const struct cuda_device *device, struct error *error)
{
    if (!check_knobs(knobs, error))
        return false;
    const size_t fragment_inputs = FRAGMENT_INPUT_BYTES / cuda_type_bytes(problem->type);
    const unsigned vector_bytes = knobs->vector_bytes ? knobs->vector_bytes : VECTOR_BYTES;
    *plan = (struct launch_plan){
        .build = {problem->type, vector_bytes != VECTOR_BYTES || knobs->no_tensor_cores},
        .arguments = {.rows = (unsigned)problem->batch,
                      .in_steps = divide_up(problem->in, STEP_FRAGMENTS * fragment_inputs),
                      .out_tiles = divide_up(problem->out, TILE_OUTPUTS),
                      .rank_tiles = divide_up(problem->rank, TILE_OUTPUTS),
                      .rank_fragments = divide_up(problem->rank, fragment_inputs),
                      .scale = problem->scale,
                      .vector_bytes = vector_bytes,
                      .tensor_cores = !knobs->no_tensor_cores},
        .row_tiles = plan_row_tiles(problem, NULL),
    };
    plan->arguments.rank_tiles_inverse = divide_up(1 << INVERSE_BITS, plan->arguments.rank_tiles);
    const struct planner planner = {plan, problem, knobs, device};
    if (problem->workload == CUDA_MERGE) {
        add_merge(&planner);
    } else if (problem->workload != CUDA_LAYER) {
        add_forward(&planner);
    } else {
        if (method == CUDA_TUNED)
            add_shrink(&planner);
        add_product(&planner, true, method == CUDA_TUNED);
        if (method == CUDA_SEPARATE)
            add_forward(&planner);
    }
    return true;
}
