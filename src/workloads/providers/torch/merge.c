/* PEFT's merge(), as a row of `merge` and `dora-merge`, and for the break-even of a layer. */
#include "workloads/ops/work.h"
#include "workloads/providers/providers.h"
#include "workloads/providers/torch/tensors.h"

static void lay_out_with(struct torch_merge *merge, const struct setup *setup, unsigned more,
                         struct arena *arena)
{
    const struct problem *const problem = setup->problem;
    torch_lay_out(&merge->tensors, setup,
                  (struct torch_wish){1 << TORCH_W | 1 << TORCH_A | 1 << TORCH_B | more,
                                      problem->dtype == DTYPE_BF16, problem->cache == CACHE_COLD},
                  arena);
    merge->w = arena_take(arena, problem->out * problem->in, sizeof(float));
    row_check_lay_out(&merge->check, problem, arena);
}

static void lay_out(void *state, const struct setup *setup, struct arena *arena)
{
    lay_out_with(state, setup, 0, arena);
}

static void lay_out_dora(void *state, const struct setup *setup, struct arena *arena)
{
    lay_out_with(state, setup, 1 << TORCH_GAINS, arena);
}

static void draw_w(struct torch_merge *merge)
{
    const struct setup *const setup = merge->tensors.setup;
    operand_fill(merge->w, setup->problem->out * setup->problem->in,
                 setup_input_seed(setup, OPERAND_W), 1);
    torch_write(&merge->tensors, TORCH_W, row_major(merge->w, setup->problem->in));
}

static bool open_operands(struct torch_merge *merge, struct error *error)
{
    struct torch_tensors *const tensors = &merge->tensors;
    const struct problem *const problem = tensors->setup->problem;
    if (!torch_map(tensors, error))
        return false;
    operand_fill(torch_floats(tensors, TORCH_A), problem->rank * problem->in,
                 problem_seed(problem, OPERAND_A),
                 weight_limit(problem->rank) / problem_scale(problem));
    operand_fill(torch_floats(tensors, TORCH_B), problem->out * problem->rank,
                 problem_seed(problem, OPERAND_B), 1);
    if (torch_floats(tensors, TORCH_GAINS))
        operand_fill(torch_floats(tensors, TORCH_GAINS), problem->out,
                     problem_seed(problem, OPERAND_OTHER), sqrtf((float)problem->in));
    draw_w(merge);
    ring_replicate(&tensors->copies);
    return true;
}

static bool verify(void *state, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error)
{
    struct torch_merge *const merge = state;
    struct torch_tensors *const tensors = &merge->tensors;
    const struct problem *const problem = tensors->setup->problem;
    if (tensors->copies.first)
        draw_w(merge);
    else if (!open_operands(merge, error))
        return false;
    const struct row_source w = {.plain = merge->w};
    const struct reference_adapter adapter = {
        row_major(torch_floats(tensors, TORCH_A), problem->in),
        row_major(torch_floats(tensors, TORCH_B), problem->rank), (double)problem_scale(problem)};
    row_check_expect(&merge->check, &w, &adapter, torch_floats(tensors, TORCH_GAINS));
    if (!torch_run_once(tensors, variant, "merge", error))
        return false;
    torch_read(tensors, TORCH_W, 0, problem->out, merge->w);
    *mismatch = row_check_compare(&merge->check, &w);
    return true;
}

static void describe(const void *state, const struct variant *variant, struct variant_facts *facts)
{
    const struct torch_tensors *const tensors = &((const struct torch_merge *)state)->tensors;
    torch_describe(tensors, variant, facts);
    facts->dtype = tensors->wish.is_bf16 ? DTYPE_BF16 : DTYPE_F32;
    merge_count_work(tensors->setup->problem, torch_floats(tensors, TORCH_GAINS), facts);
}

static bool time_merges(void *state, const struct variant *variant, const struct burst *burst,
                        double *sample_ns, struct error *error)
{
    return torch_time(&((struct torch_merge *)state)->tensors, variant, burst, sample_ns, error);
}

static void release(void *state)
{
    torch_release(&((struct torch_merge *)state)->tensors);
}

static const struct implementation row = {"torch",    "PyTorch",       &torch_provider,
                                          RUNS_WHOLE, IMPL_ON_REQUEST, .time_checked = time_merges};

#define MERGE_GUEST(name, lay_out_function)                                                        \
    {                                                                                              \
        (name), .implementations = &row, .implementation_count = 1,                                \
                .operands_bytes = sizeof(struct torch_merge), .lay_out = (lay_out_function),       \
                .verify = verify, .describe = describe, .release = release                         \
    }

const struct workload torch_merge_guest = MERGE_GUEST("merge", lay_out);
const struct workload torch_dora_merge_guest = MERGE_GUEST("dora-merge", lay_out_dora);
