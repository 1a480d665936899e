#include "workloads/providers/torch/training.h"

#include <string.h>

#include "base/embed.h"
#include "base/text.h"
#include "workloads/providers/python/row.h"
#include "workloads/providers/torch/tensors.h"
#include "workloads/training/op.h"

EMBED(training_row_text, "src/workloads/providers/torch/training_row.py");

/* For each row, PyTorch holds its inputs, what autograd saves, and the steps between. */
enum { PYTHON_COPIES = 6, MOST_W_COPIES = 256 };

static size_t bytes_of(const struct op_tensor *tensor)
{
    return tensor->rows * tensor->columns * sizeof(float);
}

static size_t offset_of(const struct op_operands *operands, size_t tensor)
{
    size_t offset = 0;
    for (size_t i = 0; i < tensor; i++)
        offset += size_round_up(bytes_of(&operands->tensors[i]), CACHE_LINE);
    return offset;
}

static char *shared_at(const struct op_operands *operands, size_t tensor)
{
    return (char *)operands->torch.memory.start + offset_of(operands, tensor);
}

void torch_op_lay_out(struct op_operands *operands, struct arena *arena)
{
    const size_t bytes = offset_of(operands, MAX_OP_TENSORS);
    const size_t w_bytes = operands->op == &frozen_op ? operands->packed.ring.bytes : 0;
    const size_t copies =
        w_bytes > 0 ? size_min(ring_copies(operands->setup, w_bytes), MOST_W_COPIES) : 1;
    operands->torch.copies = (struct ring){.count = copies, .step = copies > 1};
    fenced_lay_out(&operands->torch.memory, arena, bytes);
    arena->elsewhere = size_add(arena->elsewhere, PYTHON_COPIES * bytes + 2 * copies * w_bytes);
}

void torch_op_release(struct op_operands *operands)
{
    arena_unmap(&operands->torch.memory.arena);
}

static bool open_row(struct op_operands *operands, const struct variant *variant,
                     struct error *error)
{
    const struct problem *const problem = operands->problem;
    const struct block_details *const block = &problem->details.block;
    struct python_operand list[MAX_OP_TENSORS];
    for (size_t i = 0; i < MAX_OP_TENSORS; i++) {
        const struct op_tensor *const tensor = &operands->tensors[i];
        list[i] = (struct python_operand){tensor->name, &operands->torch.memory,
                                          tensor->values ? shared_at(operands, i) : NULL,
                                          tensor->rows, .columns = tensor->columns};
    }
    json_t *const settings = json_pack(
        "{s:s, s:b, s:b, s:i, s:i, s:f, s:i, s:b, s:b, s:s, s:s}", "op",
        operands->op->workload.name, "is_backward", variant->implementation->role == RUNS_BACKWARD,
        "is_bf16", problem->dtype == DTYPE_BF16, "threads", (int)problem->threads, "copies",
        (int)operands->torch.copies.count, "scale",
        problem->rank > 0 ? (double)problem_scale(problem) : 0, "head_dim", (int)block->head_dim,
        "is_causal", !block->is_bidirectional, "has_dropout", block->has_dropout, "norm",
        norm_names[block->norm], "activation", activation_names[block->activation]);
    return torch_open_row(operands->setup, variant,
                          (struct python_opening){"loraprof_training_row", training_row_text,
                                                  settings, list, .operand_count = COUNT_OF(list)},
                          operands->torch.kernel, error);
}

bool torch_op_run_once(struct op_operands *operands, const struct variant *variant,
                       struct error *error)
{
    struct torch_op *const torch = &operands->torch;
    bool *const is_open = &torch->is_open[variant - operands->setup->variants];
    if (!torch->memory.start && !fenced_map(&torch->memory, true, error))
        return false;
    for (size_t i = 0; i < MAX_OP_TENSORS; i++) {
        const struct op_tensor *const tensor = &operands->tensors[i];
        if (tensor->values)
            memcpy(shared_at(operands, i), tensor->start ? tensor->start : tensor->values,
                   bytes_of(tensor));
    }
    *is_open = *is_open || open_row(operands, variant, error);
    /* The second window asks for a start from the shared values. */
    if (!*is_open ||
        !python_row_run(operands->setup, variant,
                        (struct python_turn){{0, 1, 1}, &torch->copies, 1, 2, .keeps = true},
                        &(double){0}, error))
        return false;
    for (size_t i = 0; i < MAX_OP_TENSORS; i++)
        if (operands->tensors[i].values && operands->tensors[i].written)
            memcpy(operands->tensors[i].values, shared_at(operands, i),
                   bytes_of(&operands->tensors[i]));
    return true;
}

bool torch_op_time(void *own, const struct variant *variant, const struct burst *burst,
                   double *sample_ns, struct error *error)
{
    struct op_operands *const operands = own;
    return torch_time_burst(operands->setup, variant, &operands->torch.copies, burst, sample_ns,
                            error);
}

void torch_op_describe(const struct op_operands *operands, struct variant_facts *facts)
{
    text_copy(facts->kernel, sizeof facts->kernel, operands->torch.kernel);
    if (operands->problem->dtype == DTYPE_BF16)
        facts->error_limit = TORCH_BF16_ERROR_LIMIT;
}
