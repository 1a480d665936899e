/* Cross-entropy over the vocabulary, with its gradient. */
#include "workloads/training/op.h"

enum { LOGITS, LABELS, LOSSES, GRADIENTS };

static void lay_out(struct op_operands *operands, struct arena *arena)
{
    const size_t rows = operands->problem->batch, vocabulary = operands->problem->out;
    operands->tensors[LOGITS] = op_input("logits", rows, vocabulary, 8);
    operands->tensors[LABELS] = op_input("labels", rows, 1, 1);
    operands->tensors[LOSSES] = op_output("losses", rows, 1, BY_FORWARD, 1);
    operands->tensors[GRADIENTS] = op_output("gradients", rows, vocabulary, BY_FORWARD, 0.1);
    ring_lay_out(&operands->packed.ring, arena, rows * sizeof(uint32_t), 1);
}

static void prepare(struct op_operands *operands)
{
    const struct op_tensor *const tensors = operands->tensors;
    const size_t vocabulary = operands->problem->out;
    uint32_t *const labels = ring_first(&operands->packed.ring);
    for (size_t row = 0; row < operands->problem->batch; row++) {
        const float *const logits = tensors[LOGITS].values + row * vocabulary;
        double *const gradients = tensors[GRADIENTS].answer.expected + row * vocabulary;
        double total = 0;
        labels[row] = (uint32_t)(fabsf(tensors[LABELS].values[row]) * (float)(vocabulary - 1));
        tensors[LABELS].values[row] = (float)labels[row];
        for (size_t i = 0; i < vocabulary; i++)
            total += gradients[i] = exp((double)logits[i]);
        for (size_t i = 0; i < vocabulary; i++)
            gradients[i] = gradients[i] / total - (i == labels[row]);
        tensors[LOSSES].answer.expected[row] = log(total) - (double)logits[labels[row]];
    }
}

static void run(const void *argument, const struct loraprof_context *context)
{
    const struct op_operands *const operands = argument;
    const struct op_tensor *const tensors = operands->tensors;
    loraprof_cross_entropy(context, &(struct loraprof_cross_entropy){
                                        operands->problem->batch, operands->problem->out,
                                        tensors[LOGITS].values, ring_first(&operands->packed.ring),
                                        1, tensors[LOSSES].values, tensors[GRADIENTS].values});
}

const struct training_op loss_op = {TRAINING_WORKLOAD("loss", true), lay_out, prepare,
                                    .ours = {run}};
