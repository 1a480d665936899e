#include "workloads/linear.h"

#include <math.h>
#include <string.h>

static size_t copies_if(const struct linear *linear, unsigned used, size_t copies, size_t otherwise)
{
    return linear->uses & used ? copies : otherwise;
}

static void lay_out_weights(struct linear *linear, struct arena *arena)
{
    const struct problem *const problem = linear->setup->problem;
    const size_t copies = ring_copies(linear->setup, weights_plain_bytes(problem));
    const struct blas_product dense = {problem->batch, problem->out, problem->in, .scale = 1};
    baseline_lay_out(&linear->w, arena, dense, copies_if(linear, USES_PLAIN_WEIGHTS, copies, 1));
    if (linear->uses & USES_PACKED_WEIGHTS)
        weights_lay_out(&linear->weights, problem, arena, copies);
    if (linear->uses & USES_MERGED_WEIGHTS)
        weights_lay_out(&linear->merged, problem, arena, copies);
}

static void lay_out_adapter(struct linear *linear, struct arena *arena)
{
    const struct setup *const setup = linear->setup;
    const struct problem *const problem = setup->problem;
    const size_t bytes = adapter_plain_bytes(problem);
    const size_t call_bytes = bytes + (linear->adds_to_y ? 0 : weights_plain_bytes(problem));
    const size_t copies = ring_copies(setup, call_bytes);
    const size_t plain_copies = copies_if(linear, USES_PLAIN_ADAPTER, copies, 1);
    const struct blas_product down = {problem->batch, problem->rank, problem->in, .scale = 1};
    const struct blas_product up = {problem->batch, problem->out, problem->rank, ADAPTER_SCALE,
                                    .accumulate = true};
    baseline_lay_out(&linear->a, arena, down, plain_copies);
    baseline_lay_out(&linear->b, arena, up, plain_copies);
    adapter_lay_out(&linear->adapter, problem, arena,
                    copies_if(linear, USES_PACKED_ADAPTER, copies, 1));
    if (linear->uses & USES_LONE_ADAPTER) {
        const bool evicted =
            problem->cache == CACHE_COLD || call_bytes > setup->platform->cache_bytes;
        adapter_lay_out(&linear->lone_adapter, problem, arena,
                        evicted ? ring_cold_copies(setup->platform, bytes) : 1);
    }
}

void linear_lay_out(struct linear *linear, const struct setup *setup, struct arena *arena)
{
    const struct problem *const problem = setup->problem;
    linear->setup = setup;
    linear->uses = setup_uses(setup);
    if (linear->uses & USES_LONE_ADAPTER)
        linear->uses |= USES_PACKED_WEIGHTS; /* to verify it */
    linear->x = arena_take(arena, problem->batch * problem->in, sizeof(float));
    ring_lay_out(&linear->y, arena, problem->batch * problem->out * sizeof(float), 1);
    ring_lay_out(&linear->narrow, arena, problem->batch * problem->rank * sizeof(float), 1);
    tuned_lay_out(&linear->tuned, setup, arena);
    lay_out_adapter(linear, arena);
    if (linear->uses & USES_WEIGHTS)
        lay_out_weights(linear, arena);

    const struct reference_shape shape = {problem->batch, problem->out, problem->in, problem->rank,
                                          .typical = 0.5};
    reference_lay_out(&linear->bare, arena, shape);
    reference_lay_out(&linear->adapted, arena, shape);
}

/* The same every time, so that it can be made again for each variant. */
static void fill_y(struct linear *linear)
{
    struct random random = {~linear->setup->problem->seed};
    random_fill(&random, ring_first(&linear->y), linear->y.bytes / sizeof(float), 1);
}

static void prepare_adapter(struct linear *linear, struct random *random)
{
    const struct setup *const setup = linear->setup;
    baseline_fill(&linear->a, random);
    baseline_fill(&linear->b, random);
    if (linear->uses & USES_PLAIN_ADAPTER) {
        baseline_choose(&linear->a, setup->platform, linear->x, &linear->narrow);
        baseline_choose(&linear->b, setup->platform, ring_first(&linear->narrow), &linear->y);
    }
    const struct loraprof_matrix a = baseline_matrix(&linear->a), b = baseline_matrix(&linear->b);
    adapter_pack(&linear->adapter, setup, a, b);
    if (linear->uses & USES_LONE_ADAPTER)
        adapter_pack(&linear->lone_adapter, setup, a, b);
}

static void prepare_merged(struct linear *linear)
{
    const struct setup *const setup = linear->setup;
    struct packed *const merged = &linear->merged;
    if (linear->uses & USES_PACKED_WEIGHTS) {
        memcpy(ring_first(&merged->ring), ring_first(&linear->weights.ring), merged->ring.bytes);
        merged->pack_ns = linear->weights.pack_ns;
    } else {
        weights_pack(merged, setup, baseline_matrix(&linear->w));
    }
    const struct loraprof_context context = {loraprof_default_settings(loraprof_isa_best()),
                                             .thread_count = 1};
    const struct loraprof_weights weights = weights_at(setup->problem, ring_first(&merged->ring));
    const struct loraprof_adapter adapter =
        adapter_at(setup->problem, ring_first(&linear->adapter.ring));
    loraprof_merge(&context, &weights, &adapter);
    ring_replicate(&merged->ring);
}

static void prepare_weights(struct linear *linear, struct random *random)
{
    const struct setup *const setup = linear->setup;
    baseline_fill(&linear->w, random);
    if (linear->uses & USES_PLAIN_WEIGHTS)
        baseline_choose(&linear->w, setup->platform, linear->x, &linear->y);
    if (linear->uses & USES_PACKED_WEIGHTS)
        weights_pack(&linear->weights, setup, baseline_matrix(&linear->w));
    if (linear->uses & USES_MERGED_WEIGHTS)
        prepare_merged(linear);
}

bool linear_prepare(void *operands, struct error *error)
{
    (void)error;
    struct linear *const linear = operands;
    const struct problem *const problem = linear->setup->problem;
    const struct loraprof_matrix x = row_major(linear->x, problem->in);
    struct random random = {problem->seed};
    random_fill(&random, linear->x, problem->batch * problem->in, 1);
    prepare_adapter(linear, &random);
    if (linear->uses & USES_WEIGHTS) {
        prepare_weights(linear, &random);
        reference_add_product(&linear->bare, x, baseline_matrix(&linear->w), problem->in, 1);
    }

    if (linear->adds_to_y) {
        fill_y(linear);
        reference_add_matrix(&linear->adapted, row_major(ring_first(&linear->y), problem->out));
    } else {
        reference_copy(&linear->adapted, &linear->bare);
    }
    const struct reference_adapter adapter = {baseline_matrix(&linear->a),
                                              baseline_matrix(&linear->b), (double)ADAPTER_SCALE};
    reference_add_adapter(&linear->adapted, x, &adapter);
    return true;
}

double linear_error(const struct linear *linear, const struct reference *reference)
{
    return reference_error(reference,
                           row_major(ring_first(&linear->y), linear->setup->problem->out));
}

bool linear_verify(void *operands, const struct variant *variant, double *rel_error,
                   struct error *error)
{
    (void)error;
    struct linear *const linear = operands;
    const unsigned uses = variant->implementation->uses;
    if (uses & USES_WEIGHTS)
        reference_poison(ring_first(&linear->y), linear->y.bytes / sizeof(float));
    else
        fill_y(linear);
    variant->implementation->call(linear, variant);
    const bool adapted = uses & (USES_ADAPTER | USES_MERGED_WEIGHTS);
    *rel_error = linear_error(linear, adapted ? &linear->adapted : &linear->bare);
    return true;
}

void linear_describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts)
{
    const struct linear *const linear = operands;
    const struct problem *const problem = linear->setup->problem;
    const unsigned uses = variant->implementation->uses;
    if (uses & USES_PLAIN_WEIGHTS)
        baseline_describe(&linear->w, facts);
    if (uses & USES_PLAIN_ADAPTER) {
        baseline_describe(&linear->a, facts);
        baseline_describe(&linear->b, facts);
    }
    if (!(uses & (USES_PLAIN_WEIGHTS | USES_PLAIN_ADAPTER)))
        tuned_describe(variant, problem->batch, facts);
    if (uses & USES_PACKED_WEIGHTS)
        packed_describe(&linear->weights, facts);
    if (uses & USES_MERGED_WEIGHTS)
        packed_describe(&linear->merged, facts);
    if (uses & (USES_PACKED_ADAPTER | USES_LONE_ADAPTER))
        packed_describe(&linear->adapter, facts);

    const size_t plain_bytes = (uses & USES_WEIGHTS ? weights_plain_bytes(problem) : 0) +
                               (uses & USES_ADAPTER ? adapter_plain_bytes(problem) : 0);
    const double activations =
        (double)(problem->batch * problem->in * sizeof(float) + linear->y.bytes);
    facts->flops = 2 * (double)problem->batch * (double)plain_bytes / sizeof(float);
    facts->moved_bytes =
        (double)plain_bytes + activations + (uses & USES_WEIGHTS ? 0 : (double)linear->y.bytes);
    facts->memory_bytes = facts->weight_bytes + activations;
}

void linear_call_dense(void *operands, const struct variant *variant)
{
    (void)variant;
    struct linear *const linear = operands;
    baseline_multiply(&linear->w, linear->setup->platform, linear->x, ring_first(&linear->y));
}

void linear_call_openblas_adapter(void *operands, const struct variant *variant)
{
    (void)variant;
    struct linear *const linear = operands;
    float *const narrow = ring_first(&linear->narrow);
    baseline_multiply(&linear->a, linear->setup->platform, linear->x, narrow);
    baseline_multiply(&linear->b, linear->setup->platform, narrow, ring_first(&linear->y));
}

void linear_call_tuned_adapter(void *operands, const struct variant *variant)
{
    struct linear *const linear = operands;
    linear_add_adapter(linear, variant, &linear->adapter);
}

void linear_add_adapter(struct linear *linear, const struct variant *variant,
                        struct packed *adapter)
{
    const struct problem *const problem = linear->setup->problem;
    const struct loraprof_context context = tuned_context(&linear->tuned, variant);
    const struct loraprof_adapter copy = adapter_at(problem, ring_next(&adapter->ring));
    loraprof_forward(&context, &copy, problem->batch, linear->x, ring_first(&linear->y));
}

void linear_multiply(struct linear *linear, const struct variant *variant, struct packed *weights)
{
    const struct problem *const problem = linear->setup->problem;
    const struct loraprof_context context = tuned_context(&linear->tuned, variant);
    const struct loraprof_weights copy = weights_at(problem, ring_next(&weights->ring));
    loraprof_linear(&context, &copy, problem->batch, linear->x, ring_first(&linear->y));
}
