/* A frozen linear layer and its adapter, each forward and backward. */
#include <string.h>

#include "workloads/providers/openblas/library.h"
#include "workloads/training/op.h"
#include "workloads/verify/gradient_check.h"
#include "workloads/verify/rounding.h"

enum { X, DY, Y, DX, W, A = W, B, DA, DB, H };

static void multiply(const struct op_operands *operands, struct blas_product product,
                     const float *left, const float *m, float *result)
{
    blas_multiply(operands->setup->platform->blas, &product, left, m, result);
}

static struct op_tensor as_product(struct op_tensor tensor, size_t depth)
{
    tensor.depth = depth;
    return tensor;
}

static void lay_out_frozen(struct op_operands *operands, struct arena *arena)
{
    const struct setup *const setup = operands->setup;
    const size_t in = setup->problem->in, out = setup->problem->out, rows = setup->problem->batch;
    struct op_tensor *const tensors = operands->tensors;
    tensors[X] = op_input("x", rows, in, 1);
    tensors[DY] = op_input("dy", rows, out, 1);
    tensors[W] = op_input("w", out, in, weight_limit(in));
    tensors[Y] = as_product(op_output("y", rows, out, BY_FORWARD, 0.5), in);
    tensors[DX] = as_product(
        op_output("dx", rows, in, BY_BACKWARD, 0.5 * sqrt((double)out / (double)in)), out);
    weights_lay_out(&operands->packed, setup, arena);
    const size_t bytes = in * out * sizeof(float);
    if (setup_use(setup, &openblas_provider))
        ring_lay_out(&operands->plain_w, arena, bytes, ring_copies(setup, bytes));
}

/* W and x get the values that our matmul rounds them to, so every provider has one answer. */
static void prepare_frozen(struct op_operands *operands)
{
    const struct problem *const problem = operands->problem;
    struct op_tensor *const tensors = operands->tensors;
    const struct loraprof_weights weights = weights_at(problem, ring_first(&operands->packed.ring));
    weights_pack(&operands->packed, operands->setup, op_matrix(&tensors[W]));
    loraprof_weights_unpack(&weights, 0, problem->out, tensors[W].values);
    for (float *row = tensors[X].values; row < tensors[X].values + problem->batch * problem->in;
         row += problem->in)
        rounding_round_inputs_for(weights.dtype, row, problem->in, row);
    if (operands->plain_w.count > 0) {
        memcpy(ring_first(&operands->plain_w), tensors[W].values, operands->plain_w.bytes);
        ring_replicate(&operands->plain_w);
    }
    reference_add_product(&tensors[Y].answer, op_matrix(&tensors[X]), op_matrix(&tensors[W]),
                          problem->in, 1);
    reference_add_product(&tensors[DX].answer, op_matrix(&tensors[DY]),
                          transposed(op_matrix(&tensors[W])), problem->out, 1);
}

static struct loraprof_weights weights_of(const struct op_operands *operands)
{
    struct ring ring = operands->packed.ring;
    return weights_at(operands->problem, ring_next(&ring));
}

static void run_frozen(const void *argument, const struct loraprof_context *context)
{
    const struct op_operands *const operands = argument;
    const struct loraprof_weights weights = weights_of(operands);
    loraprof_linear(context, &weights, operands->problem->batch, operands->tensors[X].values,
                    operands->tensors[Y].values);
}

static void run_frozen_backward(const void *argument, const struct loraprof_context *context)
{
    const struct op_operands *const operands = argument;
    const struct loraprof_weights weights = weights_of(operands);
    loraprof_linear_backward(context, &weights, operands->problem->batch,
                             operands->tensors[DY].values, operands->tensors[DX].values);
}

static void call_frozen(struct op_operands *operands)
{
    const struct problem *const problem = operands->problem;
    multiply(operands, (struct blas_product){problem->batch, problem->out, problem->in, .scale = 1},
             operands->tensors[X].values, ring_next(&operands->plain_w),
             operands->tensors[Y].values);
}

static void call_frozen_backward(struct op_operands *operands)
{
    const struct problem *const problem = operands->problem;
    multiply(
        operands,
        (struct blas_product){problem->batch, problem->in, problem->out, 1, .transposed = true},
        operands->tensors[DY].values, ring_next(&operands->plain_w), operands->tensors[DX].values);
}

const struct training_op frozen_op = {TRAINING_WORKLOAD("frozen layer", false),
                                      lay_out_frozen,
                                      prepare_frozen,
                                      {run_frozen, run_frozen_backward},
                                      .openblas = {call_frozen, call_frozen_backward}};

static struct op_tensor added_to(struct op_tensor tensor)
{
    tensor.limit = 1;
    return tensor;
}

/* Our packed gradients follow the packed adapter. */
static void lay_out_adapter(struct op_operands *operands, struct arena *arena)
{
    const struct problem *const problem = operands->problem;
    const size_t in = problem->in, out = problem->out, rank = problem->rank, rows = problem->batch;
    const double da = gradient_shape(problem, GRADIENT_A).typical;
    const double db = gradient_shape(problem, GRADIENT_B).typical;
    struct op_tensor *const tensors = operands->tensors;
    tensors[X] = op_input("x", rows, in, 1);
    tensors[DY] = op_input("dy", rows, out, 1);
    tensors[A] = op_input("a", rank, in, weight_limit(in));
    tensors[B] = op_input("b", out, rank, weight_limit(rank) / problem_scale(problem));
    tensors[Y] = added_to(as_product(op_output("y", rows, out, BY_FORWARD, 0.5), in));
    if (problem->details.with_dx)
        tensors[DX] = added_to(as_product(op_output("dx", rows, in, BY_BACKWARD, 0.5), out));
    tensors[DA] = as_product(op_output("da", rank, in, BY_BACKWARD, da), rows);
    tensors[DB] = as_product(op_output("db", out, rank, BY_BACKWARD, db), rows);
    tensors[H] = op_input("h", rows, rank, 0);
    adapters_lay_out(&operands->packed, problem, ADAPTER_F32, arena, 2, 1);
    operands->scratch = arena_take(arena, size_max(in, out), sizeof(double));
}

/* bottleneck = s left Mᵀ, with a row for each token. */
static struct loraprof_matrix project(const struct op_operands *operands,
                                      const struct op_tensor *left, struct loraprof_matrix m)
{
    const struct problem *const problem = operands->problem;
    float *const bottleneck = operands->runner.shared;
    for (size_t k = 0; k < problem->rank; k++) {
        for (size_t i = 0; i < left->columns; i++)
            operands->scratch[i] = (double)m.data[k * m.row_stride + i * m.column_stride];
        for (size_t row = 0; row < problem->batch; row++)
            bottleneck[row * problem->rank + k] =
                problem_scale(problem) * (float)reference_dot(operands->scratch,
                                                              left->values + row * left->columns,
                                                              left->columns);
    }
    return row_major(bottleneck, problem->rank);
}

static void prepare_adapter(struct op_operands *operands)
{
    const struct problem *const problem = operands->problem;
    struct op_tensor *const tensors = operands->tensors;
    const struct loraprof_matrix x = op_matrix(&tensors[X]), dy = op_matrix(&tensors[DY]);
    const struct reference_adapter adapter = {op_matrix(&tensors[A]), op_matrix(&tensors[B]),
                                              (double)problem_scale(problem)};
    adapters_pack(&operands->packed, operands->setup, 0, adapter.a, adapter.b);
    reference_add_matrix(&tensors[Y].answer, op_matrix(&tensors[Y]));
    reference_add_adapter(&tensors[Y].answer, x, &adapter);
    reference_add_product(&tensors[DA].answer,
                          transposed(project(operands, &tensors[DY], transposed(adapter.b))),
                          transposed(x), problem->batch, 1);
    reference_add_product(&tensors[DB].answer, transposed(dy),
                          transposed(project(operands, &tensors[X], adapter.a)), problem->batch, 1);
    if (!tensors[DX].values)
        return;
    reference_add_matrix(&tensors[DX].answer, op_matrix(&tensors[DX]));
    reference_add_adapter(
        &tensors[DX].answer, dy,
        &(struct reference_adapter){transposed(adapter.b), transposed(adapter.a), adapter.scale});
}

static struct loraprof_adapter packed_at(const struct op_operands *operands, size_t index)
{
    return adapter_at(operands->problem,
                      (char *)ring_first(&operands->packed.ring) + index * operands->packed.stride);
}

static void run_adapter(const void *argument, const struct loraprof_context *context)
{
    const struct op_operands *const operands = argument;
    const struct loraprof_adapter adapter = packed_at(operands, 0);
    const struct loraprof_low_rank step = {&adapter, .batch = operands->problem->batch,
                                           operands->tensors[X].values,
                                           runner_shared_h(&operands->runner, true), true};
    runner_shrink(&operands->runner, context, &step);
    loraprof_expand(context, &step, operands->tensors[Y].values);
}

static void run_adapter_backward(const void *argument, const struct loraprof_context *context)
{
    const struct op_operands *const operands = argument;
    const struct op_tensor *const tensors = operands->tensors;
    const struct loraprof_adapter adapter = packed_at(operands, 0);
    const struct loraprof_backward step = {packed_at(operands, 1).packed,
                                           1,
                                           operands->problem->batch,
                                           tensors[X].values,
                                           tensors[DY].values,
                                           tensors[DX].values};
    if (!operands->setup->team) {
        loraprof_backward(context, &adapter, &step);
        return;
    }
    loraprof_backward_shrink(context, &adapter, &step, operands->runner.shared);
    team_barrier(operands->setup->team);
    loraprof_backward_expand(context, &adapter, &step, operands->runner.shared);
}

static void clear_gradients(struct op_operands *operands)
{
    memset(packed_at(operands, 1).packed, 0, operands->packed.stride);
}

static void unpack_gradients(struct op_operands *operands)
{
    const struct loraprof_adapter gradients = packed_at(operands, 1);
    loraprof_adapter_unpack(&gradients, operands->tensors[DA].values, operands->tensors[DB].values);
}

/* It keeps x Aᵀ for its backward pass, in a tensor that our kernels do not touch. */
static void call_adapter(struct op_operands *operands)
{
    const struct problem *const problem = operands->problem;
    const struct op_tensor *const tensors = operands->tensors;
    const size_t rows = problem->batch, rank = problem->rank;
    multiply(operands, (struct blas_product){rows, rank, problem->in, .scale = 1},
             tensors[X].values, tensors[A].values, tensors[H].values);
    multiply(
        operands,
        (struct blas_product){rows, problem->out, rank, problem_scale(problem), .accumulate = true},
        tensors[H].values, tensors[B].values, tensors[Y].values);
}

static void call_adapter_backward(struct op_operands *operands)
{
    const struct problem *const problem = operands->problem;
    const struct op_tensor *const tensors = operands->tensors;
    const size_t rows = problem->batch, rank = problem->rank;
    const float scale = problem_scale(problem);
    float *const dh = operands->runner.shared;
    multiply(operands,
             (struct blas_product){problem->out, rank, rows, scale, .transposed = true,
                                   .left_transposed = true},
             tensors[DY].values, tensors[H].values, tensors[DB].values);
    multiply(operands, (struct blas_product){rows, rank, problem->out, scale, .transposed = true},
             tensors[DY].values, tensors[B].values, dh);
    multiply(operands,
             (struct blas_product){rank, problem->in, rows, 1, .transposed = true,
                                   .left_transposed = true},
             dh, tensors[X].values, tensors[DA].values);
    if (tensors[DX].values)
        multiply(operands,
                 (struct blas_product){rows, problem->in, rank, 1, true, .transposed = true}, dh,
                 tensors[A].values, tensors[DX].values);
}

const struct training_op adapter_op = {TRAINING_WORKLOAD("adapter", false),
                                       lay_out_adapter,
                                       prepare_adapter,
                                       {run_adapter, run_adapter_backward},
                                       {call_adapter, call_adapter_backward},
                                       clear_gradients,
                                       unpack_gradients};
