/* Repeated merges pile up in W until each is lost in rounding, far below overflow. */
#include <math.h>

#include "base/sizes.h"
#include "workloads/baseline.h"
#include "workloads/catalog.h"
#include "workloads/packed.h"
#include "workloads/reference.h"
#include "workloads/tuned.h"

enum { USES_PLAIN = 1 << 0, USES_PACKED = 1 << 1 };

struct merge {
    const struct setup *setup;
    unsigned uses;
    struct ring w, b;
    struct baseline a; /* as Aᵀ, in the product B (Aᵀ)ᵀ */
    struct packed weights, adapter;
    struct tuned tuned;
    struct reference merged;
};

static void lay_out(void *operands, const struct setup *setup, struct arena *arena)
{
    struct merge *const merge = operands;
    const struct problem *const problem = setup->problem;
    const size_t copies =
        ring_copies(setup, weights_plain_bytes(problem) + adapter_plain_bytes(problem));
    merge->setup = setup;
    merge->uses = setup_uses(setup);

    const size_t plain_copies = merge->uses & USES_PLAIN ? copies : 1;
    const struct blas_product product = {problem->out, problem->in, problem->rank, ADAPTER_SCALE,
                                         .accumulate = true};
    ring_lay_out(&merge->w, arena, weights_plain_bytes(problem), plain_copies);
    ring_lay_out(&merge->b, arena, problem->out * problem->rank * sizeof(float), plain_copies);
    baseline_lay_out(&merge->a, arena, product, plain_copies);
    if (merge->uses & USES_PACKED) {
        weights_lay_out(&merge->weights, problem, arena, copies);
        adapter_lay_out(&merge->adapter, problem, arena, copies);
    }
    const struct reference_shape shape = {problem->out, problem->in, problem->rank, .typical = 0.5};
    reference_lay_out(&merge->merged, arena, shape);
}

/* The same every time, so that it can be made again for each variant. */
static struct loraprof_matrix fill_w(struct merge *merge)
{
    const struct problem *const problem = merge->setup->problem;
    random_fill(&(struct random){~problem->seed}, ring_first(&merge->w), problem->out * problem->in,
                1);
    ring_replicate(&merge->w);
    return row_major(ring_first(&merge->w), problem->in);
}

static bool prepare(void *operands, struct error *error)
{
    (void)error;
    struct merge *const merge = operands;
    const struct problem *const problem = merge->setup->problem;
    const struct loraprof_matrix b = row_major(ring_first(&merge->b), problem->rank);
    struct random random = {problem->seed};
    random_fill(&random, ring_first(&merge->b), problem->out * problem->rank, 1);
    ring_replicate(&merge->b);
    baseline_fill(&merge->a, &random);
    if (merge->uses & USES_PLAIN)
        baseline_choose(&merge->a, merge->setup->platform, b.data, &merge->w);
    if (merge->uses & USES_PACKED)
        adapter_pack(&merge->adapter, merge->setup, transposed(baseline_matrix(&merge->a)), b);

    reference_add_matrix(&merge->merged, fill_w(merge));
    reference_add_product(&merge->merged, b, baseline_matrix(&merge->a), problem->rank,
                          (double)ADAPTER_SCALE);
    return true;
}

static bool verify(void *operands, const struct variant *variant, double *rel_error,
                   struct error *error)
{
    (void)error;
    struct merge *const merge = operands;
    const bool packed = variant->implementation->uses & USES_PACKED;
    const struct loraprof_matrix w = fill_w(merge);
    if (packed)
        weights_pack(&merge->weights, merge->setup, w);
    variant->implementation->call(merge, variant);
    if (packed) {
        const struct loraprof_weights weights =
            weights_at(merge->setup->problem, ring_first(&merge->weights.ring));
        loraprof_weights_unpack(&weights, ring_first(&merge->w));
    }
    *rel_error = reference_error(&merge->merged, w);
    return true;
}

static void describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts)
{
    const struct merge *const merge = operands;
    const struct problem *const problem = merge->setup->problem;
    if (variant->implementation->uses & USES_PACKED) {
        tuned_describe(variant, variant->settings.row_block, facts);
        packed_describe(&merge->weights, facts);
        packed_describe(&merge->adapter, facts);
    } else {
        baseline_describe(&merge->a, facts);
        facts->weight_bytes += (double)(merge->w.bytes + merge->b.bytes);
    }
    facts->flops = 2 * (double)(problem->in * problem->out) * (double)problem->rank;
    facts->moved_bytes = (double)(2 * weights_plain_bytes(problem) + adapter_plain_bytes(problem));
    facts->memory_bytes = facts->weight_bytes;
}

static void call_openblas(void *operands, const struct variant *variant)
{
    (void)variant;
    struct merge *const merge = operands;
    baseline_multiply(&merge->a, merge->setup->platform, ring_next(&merge->b),
                      ring_next(&merge->w));
}

static void call_tuned(void *operands, const struct variant *variant)
{
    struct merge *const merge = operands;
    const struct problem *const problem = merge->setup->problem;
    const struct loraprof_context context = tuned_context(&merge->tuned, variant);
    const struct loraprof_weights weights = weights_at(problem, ring_next(&merge->weights.ring));
    const struct loraprof_adapter adapter = adapter_at(problem, ring_next(&merge->adapter.ring));
    loraprof_merge(&context, &weights, &adapter);
}

static const struct implementation implementations[] = {
    {"openblas", "one OpenBLAS product", .uses = USES_PLAIN, .call = call_openblas},
    {"tuned", "our kernel on the best instruction set", .uses = USES_PACKED, .call = call_tuned},
    IMPLEMENTATIONS_BY_ISA(USES_PACKED, call_tuned),
};

const struct workload merge_workload = {
    .name = "merge",
    .summary = "folding the adapter into the weights: W += s B A",
    .varies = VARIES_SHAPE,
    .dtypes = 1 << DTYPE_F32,
    .implementations = implementations,
    .implementation_count = COUNT_OF(implementations),
    .operands_bytes = sizeof(struct merge),
    .lay_out = lay_out,
    .prepare = prepare,
    .verify = verify,
    .describe = describe,
};
