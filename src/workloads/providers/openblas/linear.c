/* The linear workloads on OpenBLAS: the baseline. */
#include "workloads/ops/linear.h"

#include "base/sizes.h"
#include "workloads/providers/openblas/weights.h"

struct blas_adapter {
    struct blas_weights a, b;
};

struct state {
    struct linear *linear;
    unsigned roles;
    struct blas_weights w; /* in linear->w's memory */
    struct blas_adapter adapter, lone_adapter;
    struct ring low_rank; /* x Aᵀ */
};

static void lay_out_adapter(const struct state *state, struct blas_adapter *adapter,
                            enum row_role role, struct arena *arena)
{
    const struct problem *const problem = state->linear->problem;
    const struct blas_product down = {problem->batch, problem->rank, problem->in, .scale = 1};
    const struct blas_product up = {problem->batch, problem->out, problem->rank,
                                    problem_scale(problem), .accumulate = true};
    if (!(state->roles & 1u << role))
        return;
    blas_weights_lay_out(&adapter->a, arena, down, 1,
                         linear_adapter_copies(state->linear, &openblas_provider, role));
    blas_weights_lay_out(&adapter->b, arena, up, 1, adapter->a.ring.count);
}

static void lay_out(void *own, struct linear *linear, unsigned roles, struct arena *arena)
{
    struct state *const state = own;
    const struct problem *const problem = linear->problem;
    state->linear = linear;
    state->roles = roles;
    state->w.product = (struct blas_product){problem->batch, problem->out, problem->in, .scale = 1};
    state->w.ring = linear->w;
    ring_lay_out_floats(&state->low_rank, arena, problem->batch * problem->rank);
    lay_out_adapter(state, &state->adapter, RUNS_WHOLE, arena);
    lay_out_adapter(state, &state->lone_adapter, RUNS_ADAPTER, arena);
}

static void add_adapter(const struct state *state, struct blas_adapter *adapter)
{
    const struct linear *const linear = state->linear;
    blas_weights_multiply(&adapter->a, linear->setup->platform, linear->x,
                          ring_first(&state->low_rank));
    blas_weights_multiply(&adapter->b, linear->setup->platform, ring_first(&state->low_rank),
                          linear->y);
}

static void call_adapter(void *state, const struct variant *variant)
{
    (void)variant;
    add_adapter(state, &((struct state *)state)->adapter);
}

static void call_lone_adapter(void *state, const struct variant *variant)
{
    (void)variant;
    add_adapter(state, &((struct state *)state)->lone_adapter);
}

static void call_dense(void *own, const struct variant *variant)
{
    (void)variant;
    struct state *const state = own;
    blas_weights_multiply(&state->w, state->linear->setup->platform, state->linear->x,
                          state->linear->y);
}

static void call_layer(void *state, const struct variant *variant)
{
    call_dense(state, variant);
    call_adapter(state, variant);
    linear_apply_gains(((struct state *)state)->linear);
}

/* Each set of copies has a search of its own, since colder weights may suit another routine. */
static void prepare_adapter(struct state *state, struct blas_adapter *adapter, struct row_call row)
{
    const struct linear *const linear = state->linear;
    struct ring x = ring_of_one(linear->x), y = ring_of_one(linear->y);
    blas_weights_fill(&adapter->a, problem_seed(linear->problem, OPERAND_A));
    blas_weights_fill(&adapter->b, problem_seed(linear->problem, OPERAND_B));
    blas_weights_choose_pair(&adapter->a, &adapter->b, linear->setup->platform, &x,
                             &state->low_rank, &y, row);
    blas_weights_set(&adapter->a, linear_adapter(linear).a);
    blas_weights_set(&adapter->b, linear_adapter(linear).b);
}

static bool prepare(void *own, struct error *error)
{
    (void)error;
    struct state *const state = own;
    struct linear *const linear = state->linear;
    const struct platform *const platform = linear->setup->platform;
    if (state->roles & 1u << RUNS_WHOLE)
        prepare_adapter(state, &state->adapter,
                        (struct row_call){call_adapter, state, platform->clock});
    if (state->roles & 1u << RUNS_ADAPTER)
        prepare_adapter(state, &state->lone_adapter,
                        (struct row_call){call_lone_adapter, state, platform->clock});
    if (linear_reads_w(linear, state->roles)) {
        struct ring x = ring_of_one(linear->x), y = ring_of_one(linear->y);
        blas_weights_shortlist(&state->w, platform, &x, &y);
        blas_weights_choose(&state->w, (struct row_call){call_dense, state, platform->clock});
        linear->is_w_transposed = state->w.product.transposed;
    }
    return true;
}

static void describe(const void *own, const struct variant *variant, struct variant_facts *facts)
{
    const struct state *const state = own;
    const enum row_role role = variant->implementation->role;
    const struct blas_adapter *const adapter =
        role == RUNS_ADAPTER ? &state->lone_adapter : &state->adapter;
    if (linear_reads_w(state->linear, 1u << role))
        blas_weights_describe(&state->w, facts);
    if (linear_reads_adapter(1u << role)) {
        blas_weights_describe(&adapter->a, facts);
        blas_weights_describe(&adapter->b, facts);
    }
}

static const struct implementation rows[] = {
    LINEAR_ROW(openblas_provider, IN_FORWARD, "openblas", "OpenBLAS, two matmuls", RUNS_WHOLE,
               IMPL_DEFAULT, call_adapter),
    LINEAR_ROW(openblas_provider, IN_FORWARD, "dense", "OpenBLAS, no adapter", RUNS_FOR_SCALE,
               IMPL_DEFAULT, call_dense),
    LINEAR_ROW(openblas_provider, IN_LAYER, "openblas", "OpenBLAS + adapter", RUNS_WHOLE,
               IMPL_DEFAULT, call_layer),
    LINEAR_ROW(openblas_provider, IN_LAYER, "dense", "OpenBLAS, no adapter", RUNS_BASE,
               IMPL_DEFAULT, call_dense),
    LINEAR_ROW(openblas_provider, IN_DORA, "openblas", "OpenBLAS + adapter", RUNS_WHOLE,
               IMPL_DEFAULT, call_layer),
    LINEAR_ROW(openblas_provider, IN_DORA, "dense", "OpenBLAS, no adapter", RUNS_BASE, IMPL_PROBE,
               call_dense),
    LINEAR_ROW(openblas_provider, IN_LAYER | IN_DORA, "openblas-adapter", "OpenBLAS, adapter alone",
               RUNS_ADAPTER, IMPL_PROBE, call_lone_adapter),
};

static const struct linear_provider hooks = {
    rows,
    COUNT_OF(rows),
    sizeof(struct state),
    1 << DTYPE_F32,
    .reads_plain_w = true,
    .lay_out = lay_out,
    .prepare = prepare,
    .describe = describe,
};

const struct provider openblas_provider = {"openblas", "OpenBLAS", .is_blas = true,
                                           .linear = &hooks};
