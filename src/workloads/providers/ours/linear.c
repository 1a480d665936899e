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
    /* Those that no row reads are empty. A merge takes its adapter in f32. */
    struct packed weights, merged, adapter, lone_adapter, merging_adapter;
    bool is_cached;
    struct kernel_runner runner;
    struct row_check merge_check;
    struct mismatch merge_mismatch; /* of the merge that made `merged` */
};

struct call {
    const struct state *state;
    struct loraprof_weights weights;
    struct loraprof_adapter adapter;
    float *h;
};

static void lay_out(void *own, struct linear *linear, unsigned roles, struct arena *arena)
{
    struct state *const state = own;
    const struct problem *const problem = linear->problem;
    const bool times_adapter = linear_reads_adapter(roles & ~(1u << RUNS_ADAPTER | MERGING_ROLES));
    const size_t copies = linear_adapter_copies(linear, &our_provider, RUNS_WHOLE);
    state->linear = linear;
    runner_lay_out(&state->runner, linear->setup, arena, problem->rank, roles & MERGING_ROLES);
    adapters_lay_out(&state->adapter, problem, problem->adapter_dtype, arena, 1,
                     times_adapter ? copies : 1);
    if (roles & 1u << RUNS_ADAPTER)
        adapters_lay_out(&state->lone_adapter, problem, problem->adapter_dtype, arena, 1,
                         linear_adapter_copies(linear, &our_provider, RUNS_ADAPTER));
    if (linear_reads_w(linear, roles))
        weights_lay_out(&state->weights, linear->setup, arena);
    if (roles & MERGING_ROLES) {
        weights_lay_out(&state->merged, linear->setup, arena);
        adapters_lay_out(&state->merging_adapter, problem, ADAPTER_F32, arena, 1,
                         roles & 1u << RUNS_MERGE ? copies : 1);
        row_check_lay_out(&state->merge_check, problem, arena);
    }
    const bool has_w = linear->op != IN_FORWARD;
    state->is_cached = runner_is_cached(
        linear->setup, state->adapter.stride + (has_w ? state->weights.ring.bytes : 0), has_w);
}

static bool prepare(void *own, struct error *error)
{
    struct state *const state = own;
    const struct setup *const setup = state->linear->setup;
    if (setup->problem->details.foreign_type)
        return FAIL(error, "loraprof has no kernel for %s: choose only ggml's rows, or a --dtype",
                    setup->problem->details.foreign_type);
    const struct reference_adapter plain = linear_adapter(state->linear);
    adapters_pack(&state->adapter, setup, 0, plain.a, plain.b);
    if (state->lone_adapter.ring.bytes > 0)
        adapters_pack(&state->lone_adapter, setup, 0, plain.a, plain.b);
    if (state->merging_adapter.ring.bytes > 0)
        adapters_pack(&state->merging_adapter, setup, 0, plain.a, plain.b);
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

static struct loraprof_low_rank step_of(const struct call *call)
{
    const struct state *const state = call->state;
    return (struct loraprof_low_rank){call->adapter.packed ? &call->adapter : NULL,
                                      state->adapter.dtype,
                                      .batch = state->linear->problem->batch,
                                      state->linear->x,
                                      call->h,
                                      state->is_cached};
}

/* loraprof_forward() has shortcuts for small adapters, but only in f32 and in the cache. */
static void run_forward(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    const struct state *const state = call->state;
    const struct linear *const linear = state->linear;
    if (state->is_cached && !call->h && state->adapter.dtype == LORAPROF_F32) {
        loraprof_forward(context, &call->adapter, linear->problem->batch, linear->x, linear->y);
        return;
    }
    const struct loraprof_low_rank step = step_of(call);
    runner_shrink(&state->runner, context, &step);
    loraprof_expand(context, &step, linear->y);
}

static void run_layer(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    const struct linear *const linear = call->state->linear;
    const struct loraprof_low_rank step = step_of(call);
    runner_shrink(&call->state->runner, context, &step);
    loraprof_layer_expand(context, &call->weights, &step, linear->gains, linear->y);
}

static void run_merge(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    const float *const gains = call->state->linear->gains;
    if (gains)
        loraprof_dora_merge(context, &call->weights, &call->adapter, gains);
    else
        loraprof_merge(context, &call->weights, &call->adapter);
}

static void call_adapter(void *own, const struct variant *variant)
{
    struct state *const state = own;
    struct packed *const adapter =
        variant->implementation->role == RUNS_ADAPTER ? &state->lone_adapter : &state->adapter;
    float *const h = runner_shared_h(&state->runner, true);
    runner_run(&state->runner, &variant->settings, run_forward,
               &(struct call){state, .adapter = next_adapter(state, adapter), h});
}

static void call_base(void *own, const struct variant *variant)
{
    struct state *const state = own;
    struct packed *const weights =
        variant->implementation->role == RUNS_MERGED ? &state->merged : &state->weights;
    runner_run(&state->runner, &variant->settings, run_layer,
               &(struct call){state, .weights = next_weights(state, weights)});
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
               &(struct call){state, next_weights(state, &state->weights),
                              next_adapter(state, &state->adapter),
                              runner_shared_h(&state->runner, false)});
}

/* Merging into the merged weights again is the same work as merging, and saves a copy of W. */
static void call_merge(void *own, const struct variant *variant)
{
    struct state *const state = own;
    runner_run(&state->runner, &variant->settings, run_merge,
               &(struct call){state, next_weights(state, &state->merged),
                              .adapter = next_adapter(state, &state->merging_adapter)});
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
    rounding_round_inputs_for(dtype_in_library(dtype), x, count, rounded);
}

static void describe(const void *own, const struct variant *variant, struct variant_facts *facts)
{
    const struct state *const state = own;
    const unsigned role = 1u << variant->implementation->role;
    const bool reads_w = linear_reads_w(state->linear, role);
    describe_our_kernel(variant, facts);
    if (reads_w) {
        describe_our_matmul(variant, state->linear->problem->batch, state->is_cached, facts);
        packed_describe(role & MERGING_ROLES ? &state->merged : &state->weights, facts);
    }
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
    .has_16_bit_adapters = true,
    .lay_out = lay_out,
    .prepare = prepare,
    .draw_inputs = draw_inputs,
    .run_once = run_once,
    .read_weights = read_weights,
    .round_inputs = round_inputs,
    .describe = describe,
};

const struct provider our_provider = {"tuned", "loraprof", .linear = &hooks};
