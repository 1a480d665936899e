/* The linear workloads on our own kernels. */
#include "workloads/ops/linear.h"

#include <string.h>

#include "base/sizes.h"
#include "workloads/providers/ours/packed.h"
#include "workloads/providers/ours/runner.h"
#include "workloads/verify/rounding.h"
#include "workloads/verify/row_check.h"

enum { MERGING_ROLES = 1 << RUNS_MERGED | 1 << RUNS_MERGE };

struct state {
    const struct linear *linear;
    struct packed weights, merged, adapter, lone_adapter; /* those that no row reads are empty */
    struct kernel_runner runner;
    struct row_check merge_check;
    struct mismatch merge_mismatch; /* of the merge that made `merged` */
};

struct call {
    const struct linear *linear;
    struct loraprof_weights weights;
    struct loraprof_adapter adapter;
};

static void lay_out(void *own, struct linear *linear, unsigned roles, struct arena *arena)
{
    struct state *const state = own;
    const struct problem *const problem = linear->problem;
    const bool times_adapter = linear_reads_adapter(roles & ~(1u << RUNS_ADAPTER));
    state->linear = linear;
    runner_lay_out(&state->runner, linear->setup, arena, problem->rank, roles & MERGING_ROLES);
    adapters_lay_out(&state->adapter, problem, arena, 1,
                     times_adapter ? linear_adapter_copies(linear, &our_provider, RUNS_WHOLE) : 1);
    if (roles & 1u << RUNS_ADAPTER)
        adapters_lay_out(&state->lone_adapter, problem, arena, 1,
                         linear_adapter_copies(linear, &our_provider, RUNS_ADAPTER));
    if (linear_reads_w(linear, roles))
        weights_lay_out(&state->weights, linear->setup, arena);
    if (roles & MERGING_ROLES) {
        weights_lay_out(&state->merged, linear->setup, arena);
        row_check_lay_out(&state->merge_check, problem, arena);
    }
}

static bool prepare(void *own, struct error *error)
{
    (void)error;
    struct state *const state = own;
    const struct setup *const setup = state->linear->setup;
    const struct reference_adapter plain = linear_adapter(state->linear);
    adapters_pack(&state->adapter, setup, 0, plain.a, plain.b);
    if (state->lone_adapter.ring.bytes > 0)
        adapters_pack(&state->lone_adapter, setup, 0, plain.a, plain.b);
    if (state->weights.ring.bytes > 0)
        weights_pack(&state->weights, setup, linear_w(state->linear));
    return true;
}

static struct loraprof_weights next_weights(const struct state *state, struct packed *weights)
{
    return weights_at(state->linear->problem, ring_next(&weights->ring));
}

static inline struct loraprof_adapter next_adapter(const struct state *state,
                                                   struct packed *adapter)
{
    const struct problem *const problem = state->linear->problem;
    return (struct loraprof_adapter){problem->in, problem->out, problem->rank, adapter->scale,
                                     ring_next(&adapter->ring)};
}

static void run_forward(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    loraprof_forward(context, &call->adapter, call->linear->problem->batch, call->linear->x,
                     call->linear->y);
}

static void run_layer(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    const struct linear *const linear = call->linear;
    const size_t batch = linear->problem->batch;
    if (!call->adapter.packed)
        loraprof_linear(context, &call->weights, batch, linear->x, linear->y);
    else if (linear->gains)
        loraprof_dora(context, &call->weights, &call->adapter, linear->gains, batch, linear->x,
                      linear->y);
    else
        loraprof_layer(context, &call->weights, &call->adapter, batch, linear->x, linear->y);
}

static void run_merge(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    if (call->linear->gains)
        loraprof_dora_merge(context, &call->weights, &call->adapter, call->linear->gains);
    else
        loraprof_merge(context, &call->weights, &call->adapter);
}

static void call_adapter(void *own, const struct variant *variant)
{
    struct state *const state = own;
    struct packed *const adapter =
        variant->implementation->role == RUNS_ADAPTER ? &state->lone_adapter : &state->adapter;
    runner_run(&state->runner, &variant->settings, run_forward,
               &(struct call){state->linear, .adapter = next_adapter(state, adapter)});
}

static void call_base(void *own, const struct variant *variant)
{
    struct state *const state = own;
    struct packed *const weights =
        variant->implementation->role == RUNS_MERGED ? &state->merged : &state->weights;
    runner_run(&state->runner, &variant->settings, run_layer,
               &(struct call){state->linear, .weights = next_weights(state, weights)});
}

static void call_separate(void *state, const struct variant *variant)
{
    call_base(state, variant);
    call_adapter(state, variant);
}

static void call_fused(void *own, const struct variant *variant)
{
    struct state *const state = own;
    runner_run(&state->runner, &variant->settings, run_layer,
               &(struct call){state->linear, next_weights(state, &state->weights),
                              next_adapter(state, &state->adapter)});
}

/* Merging into the merged weights again is the same work as merging, and saves a copy of W. */
static void call_merge(void *own, const struct variant *variant)
{
    struct state *const state = own;
    runner_run(&state->runner, &variant->settings, run_merge,
               &(struct call){state->linear, next_weights(state, &state->merged),
                              next_adapter(state, &state->adapter)});
}

/* Has `call` merge into the first copy of the merged weights, and compares the result. */
static struct mismatch check_merge(struct state *state,
                                   void (*call)(void *state, const struct variant *variant),
                                   const struct variant *variant)
{
    const struct reference_adapter adapter = linear_adapter(state->linear);
    const struct row_source w = {
        .packed = weights_at(state->linear->problem, ring_first(&state->merged.ring))};
    row_check_expect(&state->merge_check, &w, &adapter, state->linear->gains);
    state->merged.ring.turn = 0;
    call(state, variant);
    return row_check_compare(&state->merge_check, &w);
}

/* Timed merges keep adding to the merged weights, so those are made anew for each verification. */
static void draw_inputs(void *own)
{
    struct state *const state = own;
    struct packed *const merged = &state->merged;
    if (merged->ring.bytes == 0)
        return;
    memcpy(ring_first(&merged->ring), ring_first(&state->weights.ring), merged->ring.bytes);
    merged->pack_ns = state->weights.pack_ns;
    state->merge_mismatch =
        check_merge(state, call_merge,
                    &(struct variant){.settings = loraprof_default_settings(loraprof_isa_best())});
    ring_replicate(&merged->ring);
}

/* Checking a merge changes the merged weights. That is safe, since probes are verified last. */
static bool run_once(void *own, const struct variant *variant, struct mismatch *mismatch,
                     struct error *error)
{
    (void)error;
    struct state *const state = own;
    const struct implementation *const row = variant->implementation;
    if (row->role == RUNS_MERGE)
        *mismatch = check_merge(state, row->call, variant);
    else
        row->call(state, variant);
    if (row->role == RUNS_MERGED)
        *mismatch = state->merge_mismatch;
    return true;
}

static void read_weights(const void *own, bool is_merged, size_t first, size_t count, float *rows)
{
    const struct state *const state = own;
    const struct loraprof_weights weights = weights_at(
        state->linear->problem, ring_first(is_merged ? &state->merged.ring : &state->weights.ring));
    loraprof_weights_unpack(&weights, first, count, rows);
}

static void round_inputs(const void *own, const float *x, size_t count, float *rounded)
{
    const enum dtype dtype = ((const struct state *)own)->linear->problem->dtype;
    if (dtype_is_quantised(dtype))
        rounding_round_inputs(x, count, INPUT_BLOCK, rounded);
    else
        memcpy(rounded, x, count * sizeof *x);
}

static void describe(const void *own, const struct variant *variant, struct variant_facts *facts)
{
    const struct state *const state = own;
    const unsigned role = 1u << variant->implementation->role;
    const bool reads_w = linear_reads_w(state->linear, role);
    describe_our_kernel(variant, facts->dtype, reads_w ? state->linear->problem->batch : 0, facts);
    if (reads_w)
        packed_describe(role & MERGING_ROLES ? &state->merged : &state->weights, facts);
    if (linear_reads_adapter(role))
        packed_describe(&state->adapter, facts);
}

static const struct implementation rows[] = {
    ROW_TUNED(.linear_ops = IN_FORWARD, .call = call_adapter),
    ROWS_BY_ISA(.linear_ops = IN_FORWARD, .call = call_adapter),
    LINEAR_ROW(our_provider, IN_LAYER, "base", "loraprof, no adapter", RUNS_BASE, IMPL_DEFAULT,
               call_base),
    LINEAR_ROW(our_provider, IN_LAYER, "separate", "loraprof + adapter, 2 passes", RUNS_UNFUSED,
               IMPL_DEFAULT, call_separate),
    {"fused", "loraprof + adapter, 1 pass", &our_provider, .alias = "tuned", .linear_ops = IN_LAYER,
     .call = call_fused},
    LINEAR_ROW(our_provider, IN_LAYER, "merged", "loraprof, adapter merged in", RUNS_MERGED,
               IMPL_DEFAULT, call_base),
    ROW_TUNED(.linear_ops = IN_DORA, .call = call_fused),
    ROWS_BY_ISA(.linear_ops = IN_LAYER | IN_DORA, .call = call_fused),
    LINEAR_ROW(our_provider, IN_DORA, "base", "loraprof, no adapter", RUNS_BASE, IMPL_PROBE,
               call_base),
    LINEAR_ROW(our_provider, IN_LAYER | IN_DORA, "adapter", "loraprof, adapter alone", RUNS_ADAPTER,
               IMPL_PROBE, call_adapter),
    LINEAR_ROW(our_provider, IN_LAYER | IN_DORA, "merge", "one merge", RUNS_MERGE, IMPL_PROBE,
               call_merge),
};

static const struct linear_provider hooks = {
    rows,
    COUNT_OF(rows),
    sizeof(struct state),
    ALL_DTYPES,
    .lay_out = lay_out,
    .prepare = prepare,
    .draw_inputs = draw_inputs,
    .run_once = run_once,
    .read_weights = read_weights,
    .round_inputs = round_inputs,
    .describe = describe,
};

const struct provider our_provider = {"tuned", "loraprof", .linear = &hooks};
