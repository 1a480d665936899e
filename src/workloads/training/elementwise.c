/* A block's norm with its residual connection, and its activation. */
#include "workloads/training/op.h"

/* training_row.py has it too. */
#define NORM_EPSILON 1e-5f

enum { X, DY, Y, DX, GAINS, RESIDUAL, SUM, DSUM, UP = GAINS, DUP };

static void lay_out_both(struct op_operands *operands, float limit)
{
    const size_t rows = operands->problem->batch, width = operands->problem->out;
    operands->tensors[X] = op_input("x", rows, width, limit);
    operands->tensors[DY] = op_input("dy", rows, width, 1);
    operands->tensors[Y] = op_output("y", rows, width, BY_FORWARD, 0.5);
    operands->tensors[DX] = op_output("dx", rows, width, BY_BACKWARD, 0.5);
}

static void lay_out_norm(struct op_operands *operands, struct arena *arena)
{
    (void)arena;
    const size_t rows = operands->problem->batch, width = operands->problem->out;
    lay_out_both(operands, 1);
    operands->tensors[GAINS] = op_input("gains", 1, width, 2);
    operands->tensors[RESIDUAL] = op_input("residual", rows, width, 1);
    operands->tensors[SUM] = op_output("sum", rows, width, BY_FORWARD, 0.5);
    operands->tensors[DSUM] = op_input("dsum", rows, width, 1);
}

static double at(const struct op_operands *operands, size_t tensor, size_t index)
{
    return (double)operands->tensors[tensor].values[index];
}

static void expect_norm(struct op_operands *operands, size_t first)
{
    const struct op_tensor *const tensors = operands->tensors;
    const size_t width = operands->problem->out;
    const double share = 1 / (double)width;
    const double mean_share = operands->problem->details.block.norm == NORM_LAYER ? share : 0;
    double *const sum = tensors[SUM].answer.expected + first;
    double mean = 0, variance = 0, mean_gradient = 0, along = 0;
    for (size_t i = 0; i < width; i++) {
        sum[i] = at(operands, X, first + i) + at(operands, RESIDUAL, first + i);
        mean += mean_share * sum[i];
    }
    for (size_t i = 0; i < width; i++) {
        const double gradient = at(operands, DY, first + i) * at(operands, GAINS, i);
        variance += share * (sum[i] - mean) * (sum[i] - mean);
        mean_gradient += mean_share * gradient;
        along += share * gradient * (sum[i] - mean);
    }
    const double deviation = sqrt(variance + (double)NORM_EPSILON);
    for (size_t i = 0; i < width; i++) {
        const double normal = (sum[i] - mean) / deviation, gain = at(operands, GAINS, i);
        tensors[Y].answer.expected[first + i] = gain * normal;
        tensors[DX].answer.expected[first + i] =
            at(operands, DSUM, first + i) +
            (gain * at(operands, DY, first + i) - mean_gradient - normal * along / deviation) /
                deviation;
    }
}

static void prepare_norm(struct op_operands *operands)
{
    for (size_t row = 0; row < operands->problem->batch; row++)
        expect_norm(operands, row * operands->problem->out);
}

static struct loraprof_norm norm_of(const struct op_operands *operands)
{
    const struct op_tensor *const tensors = operands->tensors;
    return (struct loraprof_norm){.rows = operands->problem->batch,
                                  .width = operands->problem->out,
                                  .centres = operands->problem->details.block.norm == NORM_LAYER,
                                  .epsilon = NORM_EPSILON,
                                  .gains = tensors[GAINS].values,
                                  .x = tensors[X].values,
                                  .residual = tensors[RESIDUAL].values,
                                  .sum = tensors[SUM].values,
                                  .y = tensors[Y].values,
                                  .dy = tensors[DY].values,
                                  .dsum = tensors[DSUM].values,
                                  .dx = tensors[DX].values};
}

static void run_norm(const void *operands, const struct loraprof_context *context)
{
    const struct loraprof_norm norm = norm_of(operands);
    loraprof_norm(context, &norm);
}

static void run_norm_backward(const void *operands, const struct loraprof_context *context)
{
    const struct loraprof_norm norm = norm_of(operands);
    loraprof_norm_backward(context, &norm);
}

const struct training_op norm_op = {TRAINING_WORKLOAD("norm", true), lay_out_norm, prepare_norm,
                                    .ours = {run_norm, run_norm_backward}};

static void lay_out_activation(struct op_operands *operands, struct arena *arena)
{
    (void)arena;
    const size_t rows = operands->problem->batch, width = operands->problem->out;
    lay_out_both(operands, 4);
    if (!activation_is_gated(operands->problem->details.block.activation))
        return;
    operands->tensors[UP] = op_input("up", rows, width, 1);
    operands->tensors[DUP] = op_output("dup", rows, width, BY_BACKWARD, 0.5);
}

static bool is_gelu(const struct op_operands *operands)
{
    return operands->problem->details.block.activation != ACTIVATION_SWIGLU;
}

static double activate(bool gelu, double x)
{
    return gelu ? x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)))
                : x / (1 + exp(-x));
}

/* The slope is a difference quotient, so that it shares no formula with the kernel. */
static void prepare_activation(struct op_operands *operands)
{
    const double step = 1e-7;
    const struct op_tensor *const tensors = operands->tensors;
    for (size_t i = 0; i < operands->problem->batch * operands->problem->out; i++) {
        const double x = at(operands, X, i), dy = at(operands, DY, i);
        const double y = activate(is_gelu(operands), x);
        const double up = tensors[UP].values ? at(operands, UP, i) : 1;
        tensors[Y].answer.expected[i] = y * up;
        tensors[DX].answer.expected[i] =
            dy * up * (activate(is_gelu(operands), x + step) - y) / step;
        if (tensors[UP].values)
            tensors[DUP].answer.expected[i] = dy * y;
    }
}

static struct loraprof_activation activation_of(const struct op_operands *operands)
{
    const struct op_tensor *const tensors = operands->tensors;
    return (struct loraprof_activation){.count = operands->problem->batch * operands->problem->out,
                                        .is_gelu = is_gelu(operands),
                                        .x = tensors[X].values,
                                        .up = tensors[UP].values,
                                        .y = tensors[Y].values,
                                        .dy = tensors[DY].values,
                                        .dx = tensors[DX].values,
                                        .dup = tensors[DUP].values};
}

static void run_activation(const void *operands, const struct loraprof_context *context)
{
    const struct loraprof_activation activation = activation_of(operands);
    loraprof_activation(context, &activation);
}

static void run_activation_backward(const void *operands, const struct loraprof_context *context)
{
    const struct loraprof_activation activation = activation_of(operands);
    loraprof_activation_backward(context, &activation);
}

const struct training_op activation_op = {TRAINING_WORKLOAD("activation", true), lay_out_activation,
                                          prepare_activation,
                                          .ours = {run_activation, run_activation_backward}};
