/* PEFT's LoRA layer, as rows of `forward`, `layer` and `dora`. */
#include "workloads/ops/linear.h"

#include "base/sizes.h"
#include "workloads/providers/torch/tensors.h"

/* Each of these is laid out only if a row needs it. */
struct state {
    const struct linear *linear;
    struct torch_tensors layer, lone; /* the adapter with W, and without */
    struct torch_merge merge;
    struct torch_tensors *by_role[ROW_ROLE_COUNT]; /* which of those a row works on */
};

static void lay_out(void *own, struct linear *linear, unsigned roles, struct arena *arena)
{
    struct state *const state = own;
    const struct setup *const setup = linear->setup;
    const unsigned adapter = 1 << TORCH_A | 1 << TORCH_B | 1 << TORCH_X | 1 << TORCH_Y;
    const bool is_bf16 = linear->op != IN_FORWARD && linear->problem->dtype == DTYPE_BF16;
    const bool is_cold = linear->problem->cache == CACHE_COLD;
    *state = (struct state){.linear = linear};
    for (enum row_role role = 0; role < ROW_ROLE_COUNT; role++)
        state->by_role[role] = linear_reads_w(linear, 1u << role) ? &state->layer : &state->lone;
    state->by_role[RUNS_MERGE] = &state->merge.tensors;
    if (linear_reads_w(linear, roles & ~(1u << RUNS_MERGE)))
        torch_lay_out(&state->layer, setup,
                      (struct torch_wish){adapter | 1 << TORCH_W |
                                              (linear->op == IN_DORA ? 1u << TORCH_GAINS : 0),
                                          is_bf16, is_cold},
                      arena);
    if (linear->op == IN_FORWARD || roles & 1u << RUNS_ADAPTER) {
        const enum row_role role = linear->op == IN_FORWARD ? RUNS_WHOLE : RUNS_ADAPTER;
        torch_lay_out(&state->lone, setup,
                      (struct torch_wish){adapter, is_bf16,
                                          linear_adapter_copies(linear, &torch_provider, role) > 1},
                      arena);
    }
    if (roles & 1u << RUNS_MERGE)
        (linear->op == IN_DORA ? torch_dora_merge_guest : torch_merge_guest)
            .lay_out(&state->merge, setup, arena);
}

static bool fill(const struct linear *linear, struct torch_tensors *tensors, struct error *error)
{
    if (!tensors->setup)
        return true;
    if (!torch_map(tensors, error))
        return false;
    torch_write(tensors, TORCH_A, linear_adapter(linear).a);
    torch_write(tensors, TORCH_B, linear_adapter(linear).b);
    if (tensors->wish.tensors & 1 << TORCH_W)
        torch_write(tensors, TORCH_W, linear_w(linear));
    if (tensors->wish.tensors & 1 << TORCH_GAINS)
        torch_write(tensors, TORCH_GAINS, row_major(linear->gains, linear->problem->out));
    ring_replicate(&tensors->copies);
    return true;
}

static bool prepare(void *own, struct error *error)
{
    struct state *const state = own;
    return fill(state->linear, &state->layer, error) && fill(state->linear, &state->lone, error);
}

static void release(void *own)
{
    struct state *const state = own;
    torch_release(&state->layer);
    torch_release(&state->lone);
    torch_release(&state->merge.tensors);
}

static bool run_once(void *own, const struct variant *variant, struct mismatch *mismatch,
                     struct error *error)
{
    struct state *const state = own;
    const struct linear *const linear = state->linear;
    const enum row_role role = variant->implementation->role;
    if (role == RUNS_MERGE)
        return torch_merge_guest.verify(&state->merge, variant, mismatch, error);
    struct torch_tensors *const tensors = state->by_role[role];
    const char *const op = role == RUNS_BASE ? "base" : "layer";
    torch_write(tensors, TORCH_X, row_major(linear->x, linear->problem->in));
    torch_write(tensors, TORCH_Y, row_major(linear->y, linear->problem->out));
    if (!torch_run_once(tensors, variant, op, error))
        return false;
    torch_read(tensors, TORCH_Y, 0, linear->problem->batch, linear->y);
    return true;
}

static bool time_calls(void *own, const struct variant *variant, const struct burst *burst,
                       double *sample_ns, struct error *error)
{
    const struct state *const state = own;
    return torch_time(state->by_role[variant->implementation->role], variant, burst, sample_ns,
                      error);
}

/* A case that only merges has no layer, and nothing is compared with these. */
static void read_weights(const void *own, bool is_merged, size_t first, size_t count, float *rows)
{
    (void)is_merged;
    const struct state *const state = own;
    if (state->layer.setup)
        torch_read(&state->layer, TORCH_W, first, count, rows);
}

static void describe(const void *own, const struct variant *variant, struct variant_facts *facts)
{
    const struct state *const state = own;
    const enum row_role role = variant->implementation->role;
    torch_describe(state->by_role[role], variant, facts);
    if (role == RUNS_BASE)
        facts->weight_bytes = (double)state->layer.offsets[TORCH_A];
}

// clang-format off
#define TORCH_ROW(ops, name, summary, role, kind) \
    {name, summary, &torch_provider, role, kind, .linear_ops = (ops), .time_checked = time_calls}
// clang-format on

static const struct implementation rows[] = {
    TORCH_ROW(IN_FORWARD, "torch", "PyTorch, adapter alone", RUNS_WHOLE, IMPL_ON_REQUEST),
    TORCH_ROW(IN_LAYER | IN_DORA, "torch", "PyTorch + adapter", RUNS_WHOLE, IMPL_ON_REQUEST),
    TORCH_ROW(IN_LAYER | IN_DORA, "torch-base", "PyTorch, no adapter", RUNS_BASE, IMPL_ON_REQUEST),
    TORCH_ROW(IN_LAYER | IN_DORA, "torch-adapter", "PyTorch, adapter alone", RUNS_ADAPTER,
              IMPL_PROBE),
    TORCH_ROW(IN_LAYER | IN_DORA, "torch-merge", "PyTorch, one merge", RUNS_MERGE, IMPL_PROBE),
};

static const struct linear_provider hooks = {
    rows,
    COUNT_OF(rows),
    sizeof(struct state),
    1 << DTYPE_F32 | 1 << DTYPE_BF16,
    .lay_out = lay_out,
    .prepare = prepare,
    .run_once = run_once,
    .read_weights = read_weights,
    .round_inputs = linear_round_inputs_to_bf16,
    .describe = describe,
    .release = release,
};

static const struct workload *const guests[] = {&torch_merge_guest, &torch_dora_merge_guest,
                                                &torch_backward_guest, NULL};

const struct provider torch_provider = {"torch",
                                        "PyTorch",
                                        .is_external = true,
                                        .is_runtime = true,
                                        .runs_in_python = true,
                                        .linear = &hooks,
                                        .guests = guests};
