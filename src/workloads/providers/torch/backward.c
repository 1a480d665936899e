/* Autograd's pass back through PEFT's adapter, as a row of `backward`. */
#include <string.h>

#include "base/sizes.h"
#include "workloads/ops/work.h"
#include "workloads/providers/providers.h"
#include "workloads/providers/torch/tensors.h"
#include "workloads/verify/gradient_check.h"

struct backward {
    struct torch_tensors tensors;
    struct gradient_check check;
};

static void lay_out(void *state, const struct setup *setup, struct arena *arena)
{
    struct backward *const backward = state;
    const struct problem *const problem = setup->problem;
    const unsigned tensors = 1 << TORCH_A | 1 << TORCH_B | 1 << TORCH_DA | 1 << TORCH_DB |
                             1 << TORCH_X | 1 << TORCH_Y |
                             (problem->details.with_dx ? 1 << TORCH_DX : 0);
    torch_lay_out(&backward->tensors, setup,
                  (struct torch_wish){tensors, .is_cold = problem->cache == CACHE_COLD}, arena);
    gradient_check_lay_out(&backward->check, problem, arena);
    /* Each copy's graph holds its x Aᵀ. */
    const size_t saved_bytes = problem->batch * problem->rank * sizeof(float);
    arena->elsewhere =
        size_add(arena->elsewhere, size_multiply(backward->tensors.copies.count, saved_bytes));
}

static bool open_operands(struct backward *backward, struct error *error)
{
    struct torch_tensors *const tensors = &backward->tensors;
    const struct problem *const problem = tensors->setup->problem;
    if (!torch_map(tensors, error))
        return false;
    const struct reference_adapter adapter = gradient_check_prepare(&backward->check);
    torch_write(tensors, TORCH_A, adapter.a);
    torch_write(tensors, TORCH_B, adapter.b);
    ring_replicate(&tensors->copies);
    operand_fill(torch_floats(tensors, TORCH_X), problem->batch * problem->in,
                 problem_seed(problem, OPERAND_X), 1);
    return true;
}

/* Only dy changes, since the forward passes are made once. */
static bool verify(void *state, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error)
{
    struct backward *const backward = state;
    struct torch_tensors *const tensors = &backward->tensors;
    const struct problem *const problem = tensors->setup->problem;
    if (!tensors->copies.first && !open_operands(backward, error))
        return false;
    float *const dy = torch_floats(tensors, TORCH_Y);
    const struct loraprof_gradients gradients = {torch_floats(tensors, TORCH_DA),
                                                 torch_floats(tensors, TORCH_DB),
                                                 torch_floats(tensors, TORCH_DX)};
    operand_fill(dy, problem->batch * problem->out, setup_input_seed(tensors->setup, OPERAND_Y), 1);
    memset(gradients.da, 0, problem->rank * problem->in * sizeof(float));
    memset(gradients.db, 0, problem->out * problem->rank * sizeof(float));
    if (gradients.dx)
        memset(gradients.dx, 0, problem->batch * problem->in * sizeof(float));
    if (!torch_run_once(tensors, variant, "backward", error))
        return false;
    gradient_check_expect(&backward->check, torch_floats(tensors, TORCH_X), dy, false);
    *mismatch = gradient_check_compare(&backward->check, gradients);
    return true;
}

static void describe(const void *state, const struct variant *variant, struct variant_facts *facts)
{
    const struct torch_tensors *const tensors = &((const struct backward *)state)->tensors;
    const struct problem *const problem = tensors->setup->problem;
    torch_describe(tensors, variant, facts);
    backward_count_work(problem, false, facts);
    /* Its forward pass has saved x Aᵀ. */
    facts->flops -= 2 * (double)problem->batch * (double)(problem->rank * problem->in);
}

static bool time_passes(void *state, const struct variant *variant, const struct burst *burst,
                        double *sample_ns, struct error *error)
{
    return torch_time(&((struct backward *)state)->tensors, variant, burst, sample_ns, error);
}

static void release(void *state)
{
    torch_release(&((struct backward *)state)->tensors);
}

static const struct implementation row = {"torch",         "PyTorch's autograd",
                                          &torch_provider, RUNS_WHOLE,
                                          IMPL_ON_REQUEST, .time_checked = time_passes};

const struct workload torch_backward_guest = {
    "backward",
    .implementations = &row,
    .implementation_count = 1,
    .operands_bytes = sizeof(struct backward),
    .lay_out = lay_out,
    .verify = verify,
    .describe = describe,
    .release = release,
};
