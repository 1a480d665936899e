#include "workloads/training/op.h"

#include <string.h>

#include "base/text.h"
#include "workloads/verify/rounding.h"

#define EACH_TENSOR(tensor, operands)                                                              \
    for (struct op_tensor * (tensor) = (operands)->tensors;                                        \
         (tensor) < (operands)->tensors + MAX_OP_TENSORS; (tensor)++)

static size_t elements_of(const struct op_tensor *tensor)
{
    return size_multiply(tensor->rows, tensor->columns);
}

static enum pass pass_of(const struct implementation *row)
{
    return row->role == RUNS_BACKWARD ? PASS_BACKWARD : PASS_FORWARD;
}

static void lay_out_tensor(struct op_tensor *tensor, size_t rank, struct arena *arena)
{
    const size_t count = elements_of(tensor);
    if (count == 0)
        return;
    tensor->values = arena_take(arena, count, sizeof(float));
    if (!tensor->written)
        return;
    if (tensor->limit > 0)
        tensor->start = arena_take(arena, count, sizeof(float));
    reference_lay_out(&tensor->answer, arena,
                      (struct reference_shape){
                          tensor->rows, tensor->columns - tensor->unchecked_columns, tensor->depth,
                          rank, .by_row = tensor->depth == 0, tensor->typical});
}

void training_op_lay_out(void *own, const struct setup *setup, struct arena *arena)
{
    struct op_operands *const operands = own;
    const struct problem *const problem = setup->problem;
    *operands = (struct op_operands){(const struct training_op *)setup->workload, setup,
                                     .problem = problem};
    operands->op->lay_out(operands, arena);
    EACH_TENSOR(tensor, operands)
    lay_out_tensor(tensor, problem->rank, arena);

    size_t bytes = 0;
    for (size_t i = 0; i < setup->variant_count; i++) {
        const struct loraprof_settings *const settings = &setup->variants[i].settings;
        bytes = size_max(bytes, size_max(loraprof_scratch_bytes(settings, problem->rank),
                                         loraprof_training_scratch_bytes(
                                             settings, problem->details.block.head_dim)));
    }
    bytes = size_round_up(bytes, 4 * KIB);
    operands->runner = (struct kernel_runner){
        setup, arena_take(arena, problem->threads, bytes), bytes,
        arena_take(arena, 2 * problem->batch, problem->rank * sizeof(float))};
    if (setup_use(setup, &torch_provider))
        torch_op_lay_out(operands, arena);
}

bool training_op_prepare(void *own, struct error *error)
{
    (void)error;
    struct op_operands *const operands = own;
    EACH_TENSOR(tensor, operands)
    {
        if (tensor->limit == 0)
            continue;
        operand_fill(tensor->values, elements_of(tensor),
                     operands->problem->seed * MAX_OP_TENSORS +
                         (size_t)(tensor - operands->tensors),
                     tensor->limit);
        if (operands->problem->dtype == DTYPE_BF16)
            rounding_round_to_bf16(tensor->values, elements_of(tensor), tensor->values);
    }
    operands->op->prepare(operands);
    EACH_TENSOR(tensor, operands)
    if (tensor->start)
        memcpy(tensor->start, tensor->values, elements_of(tensor) * sizeof(float));
    return true;
}

static void call_ours(void *own, const struct variant *variant)
{
    struct op_operands *const operands = own;
    runner_run(&operands->runner, &variant->settings,
               operands->op->ours[pass_of(variant->implementation)], operands);
    if (operands->packed.ring.count > 1)
        ring_next(&operands->packed.ring);
}

static void call_openblas(void *own, const struct variant *variant)
{
    struct op_operands *const operands = own;
    operands->op->openblas[pass_of(variant->implementation)](operands);
}

const struct implementation training_rows[TRAINING_ROW_COUNT] = {
    {"tuned", "loraprof, forward", &our_provider, .call = call_ours},
    {"tuned-backward", "loraprof, backward", &our_provider, RUNS_BACKWARD, .call = call_ours},
    {"openblas", "OpenBLAS, forward", &openblas_provider, .call = call_openblas},
    {"openblas-backward", "OpenBLAS, backward", &openblas_provider, RUNS_BACKWARD,
     .call = call_openblas},
    {"torch", "PyTorch, forward", &torch_provider, .time_checked = torch_op_time},
    {"torch-backward", "PyTorch, backward", &torch_provider, RUNS_BACKWARD,
     .time_checked = torch_op_time},
};

const struct implementation *training_op_row(const struct training_op *op,
                                             const struct provider *provider, enum pass pass)
{
    if (!op->ours[pass] || (provider == &openblas_provider && !op->openblas[pass]))
        return NULL;
    return workload_row(&op->workload, provider,
                        pass == PASS_BACKWARD ? RUNS_BACKWARD : RUNS_WHOLE);
}

static bool run_once(struct op_operands *operands, const struct variant *variant,
                     struct error *error)
{
    const struct training_op *const op = operands->op;
    const struct implementation *const row = variant->implementation;
    EACH_TENSOR(tensor, operands)
    {
        if (!tensor->values || !(tensor->written & 1u << pass_of(row)))
            continue;
        if (tensor->start)
            memcpy(tensor->values, tensor->start, elements_of(tensor) * sizeof(float));
        else
            reference_poison(tensor->values, elements_of(tensor));
    }
    if (row->provider == &torch_provider)
        return torch_op_run_once(operands, variant, error);
    if (variant_is_ours(variant) && op->reset_packed)
        op->reset_packed(operands);
    row->call(operands, variant);
    if (variant_is_ours(variant) && op->unpack && row->role == RUNS_BACKWARD)
        op->unpack(operands);
    return true;
}

static struct mismatch compare(const struct op_tensor *tensor)
{
    const size_t skipped = tensor->unchecked_columns;
    for (size_t row = 0; row < tensor->rows; row++)
        for (size_t column = 0; column < skipped; column++)
            if (!isfinite(tensor->values[row * tensor->columns + column]))
                return (struct mismatch){HUGE_VAL, tensor->name, row, column, 0, NAN};
    return reference_compare(&tensor->answer, tensor->name,
                             row_major(tensor->values + skipped, tensor->columns));
}

bool training_op_verify(void *own, const struct variant *variant, struct mismatch *mismatch,
                        struct error *error)
{
    struct op_operands *const operands = own;
    const struct implementation *const row = variant->implementation;
    /* A backward pass reads what its forward pass left. PyTorch's row makes its own. */
    if (row->role == RUNS_BACKWARD && row->call)
        row->call(operands, &(struct variant){
                                workload_row(&operands->op->workload, row->provider, RUNS_WHOLE),
                                .settings = variant->settings});
    if (!run_once(operands, variant, error))
        return false;
    *mismatch = (struct mismatch){0};
    EACH_TENSOR(tensor, operands)
    if (tensor->values && tensor->written & 1u << pass_of(row))
        *mismatch = mismatch_worse(*mismatch, compare(tensor));
    return true;
}

void training_op_describe(const void *own, const struct variant *variant,
                          struct variant_facts *facts)
{
    const struct op_operands *const operands = own;
    const struct provider *const provider = variant->implementation->provider;
    for (size_t i = 0; i < MAX_OP_TENSORS; i++)
        facts->activation_bytes += (double)(elements_of(&operands->tensors[i]) * sizeof(float));
    facts->read_bytes = facts->activation_bytes;
    if (provider == &our_provider)
        describe_our_kernel(variant, facts);
    else if (provider == &torch_provider)
        torch_op_describe(operands, facts);
    else
        text_copy(facts->kernel, sizeof facts->kernel, "sgemm");
}

void training_op_release(void *own)
{
    torch_op_release(own);
}
