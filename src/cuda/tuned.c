#include "cuda/tuned.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "base/text.h"

static const void *address_of(const struct tuned *tuned, const struct kernel_launch *launch)
{
    switch (launch->kind) {
    case KERNEL_SHRINK:
        return kernel_shrink(tuned->plan.build);
    case KERNEL_EXPAND:
        return kernel_expand(tuned->plan.build);
    case KERNEL_CLUSTER:
        return kernel_cluster(tuned->plan.build);
    case KERNEL_PRODUCT:
        return kernel_product(tuned->plan.build, launch->row_tiles);
    default:
        return kernel_merge(tuned->plan.build);
    }
}

/* `attributes` has room for two. */
static cudaLaunchConfig_t configure(const struct tuned *tuned, const struct kernel_launch *launch,
                                    cudaLaunchAttribute *attributes)
{
    cudaLaunchConfig_t config = {.gridDim = {launch->grid[0], launch->grid[1], launch->grid[2]},
                                 .blockDim = {launch->block_threads, 1, 1},
                                 .dynamicSmemBytes = launch->shared_bytes,
                                 .stream = tuned->stream,
                                 .attrs = attributes};
    if (launch->kind == KERNEL_CLUSTER)
        attributes[config.numAttrs++] = (cudaLaunchAttribute){
            .id = cudaLaunchAttributeClusterDimension, .val.clusterDim = {launch->grid[0], 1, 1}};
    /* As in cuBLAS, a call's kernels overlap each other, but never those of the call before. */
    if (tuned->starts_early && launch != tuned->plan.launches)
        attributes[config.numAttrs++] =
            (cudaLaunchAttribute){.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                  .val.programmaticStreamSerializationAllowed = 1};
    return config;
}

static bool enqueue(const void *context, size_t copy, struct error *error)
{
    const struct tuned *tuned = context;
    struct kernel_arguments p = tuned->plan.arguments;
    p.x = tensor_row(&tuned->operands->input, copy, 0, 0);
    p.y = tensor_row(&tuned->operands->output, copy, 0, 0);
    for (size_t i = 0; i < tuned->plan.launch_count; i++) {
        const struct kernel_launch *launch = &tuned->plan.launches[i];
        p.w = launch->uses_w ? tensor_row(tuned->w, copy, 0, 0) : NULL;
        p.a = launch->uses_a ? tensor_row(tuned->a, copy, 0, 0) : NULL;
        p.b = launch->uses_b ? tensor_row(tuned->b, copy, 0, 0) : NULL;
        cudaLaunchAttribute attributes[2];
        const cudaLaunchConfig_t config = configure(tuned, launch, attributes);
        if (!device_check(cudaLaunchKernelExC(&config, address_of(tuned, launch), (void *[]){&p}),
                          "launch a kernel", error))
            return false;
    }
    return true;
}

struct work tuned_work(const struct tuned *tuned)
{
    return (struct work){enqueue, tuned};
}

/* A partition of a card, or a smaller card, may have no room for the cluster. */
static bool cluster_fits(const struct tuned *tuned, const struct kernel_launch *launch)
{
    cudaLaunchAttribute attributes[2];
    const cudaLaunchConfig_t config = configure(tuned, launch, attributes);
    int clusters = 0;
    struct error ignored;
    return device_check(
               cudaOccupancyMaxActiveClusters(&clusters, address_of(tuned, launch), &config),
               "place a cluster", &ignored) &&
           clusters > 0;
}

static bool make_plan(struct tuned *tuned, const struct cuda_device *device,
                      enum cuda_method method, const struct cuda_knobs *knobs, struct error *error)
{
    if (!plan_launches(&tuned->plan, &tuned->operands->problem, method, knobs, device, error))
        return false;
    for (size_t i = 0; i < tuned->plan.launch_count; i++)
        if (!device_check(cudaFuncSetAttribute(address_of(tuned, &tuned->plan.launches[i]),
                                               cudaFuncAttributeMaxDynamicSharedMemorySize,
                                               (int)device->block_shared_bytes),
                          "set up a kernel", error))
            return false;
    return true;
}

static bool upload_weights(struct tuned *tuned, struct operands *operands, enum weight dense,
                           struct error *error)
{
    for (size_t i = 0; i < tuned->plan.launch_count; i++) {
        const struct kernel_launch *launch = &tuned->plan.launches[i];
        const struct {
            bool used;
            enum weight weight;
            const struct tensor **tensor;
        } needs[] = {{launch->uses_w, dense, &tuned->w},
                     {launch->uses_a, WEIGHT_A, &tuned->a},
                     {launch->uses_b, WEIGHT_B, &tuned->b}};
        for (size_t j = 0; j < COUNT_OF(needs); j++) {
            if (!needs[j].used)
                continue;
            *needs[j].tensor = operands_weight(operands, needs[j].weight, FORM_PACKED, error);
            if (!*needs[j].tensor)
                return false;
        }
    }
    return true;
}

static bool upload_tiles(struct tuned *tuned, struct error *error)
{
    const size_t bytes = tuned->plan.row_tiles * sizeof(struct row_tile);
    struct row_tile *tiles = error_calloc(bytes, error);
    if (!tiles)
        return false;
    plan_row_tiles(&tuned->operands->problem, tiles);
    const bool done = device_allocate(&tuned->tiles, bytes, error) &&
                      device_upload(tuned->tiles, tiles, bytes, 1, error);
    free(tiles);
    return done;
}

static bool bind_arguments(struct tuned *tuned, struct error *error)
{
    const struct operands *operands = tuned->operands;
    if ((operands->problem.adapters > 1 && !upload_tiles(tuned, error)) ||
        (tuned->plan.partials_bytes &&
         !device_allocate(&tuned->partials, tuned->plan.partials_bytes, error)))
        return false;
    struct kernel_arguments *p = &tuned->plan.arguments;
    p->partials = tuned->partials;
    p->tiles = tuned->tiles;
    p->x_pitch = (unsigned)operands->input.layout.columns;
    p->y_pitch = (unsigned)operands->output.layout.columns;
    p->a_bytes = tuned->a ? layout_bytes(&tuned->a->layout) : 0;
    p->b_bytes = tuned->b ? layout_bytes(&tuned->b->layout) : 0;
    return true;
}

/* Such as "shrink+product mma v16 b512 k8": vector bytes, block threads, and split. */
static bool describe(const struct tuned *tuned, const struct cuda_device *device,
                     struct cuda_kernel *kernel, struct error *error)
{
    static const char *const names[] = {[KERNEL_SHRINK] = "shrink",
                                        [KERNEL_EXPAND] = "expand",
                                        [KERNEL_CLUSTER] = "cluster",
                                        [KERNEL_PRODUCT] = "product",
                                        [KERNEL_MERGE] = "merge"};
    const struct launch_plan *plan = &tuned->plan;
    const struct kernel_launch *longest = plan->launches;
    const struct tensor *packed[] = {tuned->w, tuned->a, tuned->b};
    kernel->pack_ns = 0;
    for (size_t i = 0; i < COUNT_OF(packed); i++)
        kernel->pack_ns += packed[i] ? packed[i]->pack_ns : 0;
    for (size_t i = 0; i < plan->launch_count; i++) {
        text_append(kernel->name, sizeof kernel->name, "%s%s", i ? "+" : "",
                    names[plan->launches[i].kind]);
        longest = plan->launches[i].uses_w ? &plan->launches[i] : longest;
    }
    text_append(kernel->name, sizeof kernel->name, " %s v%u b%u",
                plan->arguments.tensor_cores ? "mma" : "fma", plan->arguments.vector_bytes,
                longest->block_threads);
    if (tuned->a)
        text_append(kernel->name, sizeof kernel->name, " k%u", plan->arguments.slices);

    int resident;
    if (!device_check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                          &resident, address_of(tuned, longest), (int)longest->block_threads,
                          longest->shared_bytes),
                      "compute the occupancy", error))
        return false;
    const double blocks = (double)longest->grid[0] * longest->grid[1] * longest->grid[2];
    kernel->occupancy = fmin(resident, blocks / device->multiprocessors) * longest->block_threads /
                        device->multiprocessor_threads;
    return true;
}

bool tuned_open(struct tuned *tuned, struct operands *operands, const struct cuda_device *device,
                enum cuda_method method, struct cuda_knobs knobs, struct cuda_kernel *kernel,
                struct error *error)
{
    tuned->operands = operands;
    if (!device_has_hopper_kernels(&tuned->starts_early, error))
        return false;
    knobs.no_clusters |= !tuned->starts_early;
    if (!make_plan(tuned, device, method, &knobs, error))
        return false;
    const struct kernel_launch *last = &tuned->plan.launches[tuned->plan.launch_count - 1];
    knobs.no_clusters = last->kind == KERNEL_CLUSTER && !cluster_fits(tuned, last);
    return (!knobs.no_clusters || make_plan(tuned, device, method, &knobs, error)) &&
           upload_weights(tuned, operands, method == CUDA_MERGED ? WEIGHT_MERGED : WEIGHT_W,
                          error) &&
           bind_arguments(tuned, error) && describe(tuned, device, kernel, error);
}

void tuned_close(struct tuned *tuned)
{
    (void)cudaFree(tuned->partials);
    (void)cudaFree(tuned->tiles);
}
