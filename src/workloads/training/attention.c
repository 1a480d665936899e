/* Attention over one sequence, and the RoPE before it. */
#include "workloads/training/op.h"

enum { Q, K, V, DY, Y, DQ, DK, DV, LOG_SUMS };

/* The right answer is slow to work out, so only the last KV head's group is compared with it. */
static struct op_tensor last_group_of(struct op_tensor tensor, size_t kv_heads)
{
    tensor.unchecked_columns = tensor.columns - tensor.columns / kv_heads;
    return tensor;
}

static void lay_out_attention(struct op_operands *operands, struct arena *arena)
{
    const struct block_details *const block = &operands->problem->details.block;
    const size_t rows = operands->problem->batch, width = operands->problem->out;
    const size_t groups = block->kv_heads, kv_width = groups * block->head_dim;
    struct op_tensor *const tensors = operands->tensors;
    tensors[Q] = op_input("q", rows, width, 2);
    tensors[K] = op_input("k", rows, kv_width, 2);
    tensors[V] = op_input("v", rows, kv_width, 1);
    tensors[DY] = op_input("dy", rows, width, 1);
    tensors[Y] = last_group_of(op_output("y", rows, width, BY_FORWARD, 0.1), groups);
    tensors[DQ] = last_group_of(op_output("dq", rows, width, BY_BACKWARD, 0.1), groups);
    tensors[DK] = last_group_of(op_output("dk", rows, kv_width, BY_BACKWARD, 0.1), groups);
    tensors[DV] = last_group_of(op_output("dv", rows, kv_width, BY_BACKWARD, 0.1), groups);
    tensors[LOG_SUMS] = op_input("log_sums", rows, width / block->head_dim, 0);
    operands->scratch = arena_take(arena, 2 * (rows + block->head_dim), sizeof(double));
}

/* One head of a row, in the last group. */
static const float *values_at(const struct op_tensor *tensor, size_t groups, size_t row,
                              size_t offset)
{
    return tensor->values + (row + 1) * tensor->columns - tensor->columns / groups + offset;
}

static double *answer_at(const struct op_tensor *tensor, size_t row, size_t offset)
{
    return tensor->answer.expected + row * tensor->answer.shape.columns + offset;
}

/* In whole chunks, so that compilers vectorise it. */
static void add_scaled(double *restrict sum, double weight, const float *restrict values,
                       size_t count)
{
    enum { CHUNK = 8 };
    for (; count >= CHUNK; count -= CHUNK, sum += CHUNK, values += CHUNK)
        for (size_t i = 0; i < CHUNK; i++)
            sum[i] += weight * (double)values[i];
    for (size_t i = 0; i < count; i++)
        sum[i] += weight * (double)values[i];
}

/* `offset` is the head's within its group. */
static void expect_query(struct op_operands *operands, size_t row, size_t offset)
{
    const struct block_details *const block = &operands->problem->details.block;
    const struct op_tensor *const tensors = operands->tensors;
    const size_t length = block->head_dim, groups = block->kv_heads;
    const size_t keys = block->is_bidirectional ? operands->problem->batch : row + 1;
    const float *const q = values_at(&tensors[Q], groups, row, offset);
    const float *const dy = values_at(&tensors[DY], groups, row, offset);
    double *const wide_q = operands->scratch, *const wide_dy = wide_q + length;
    double *const weights = wide_dy + length, *const gradients = weights + keys;
    const double scale = 1 / sqrt((double)length);
    double total = 0, mean_gradient = 0;
    for (size_t i = 0; i < length; i++) {
        wide_q[i] = (double)q[i];
        wide_dy[i] = (double)dy[i];
    }
    for (size_t key = 0; key < keys; key++) {
        weights[key] =
            exp(scale * reference_dot(wide_q, values_at(&tensors[K], groups, key, 0), length));
        gradients[key] = reference_dot(wide_dy, values_at(&tensors[V], groups, key, 0), length);
        total += weights[key];
        mean_gradient += weights[key] * gradients[key];
    }
    for (size_t key = 0; key < keys; key++) {
        const double probability = weights[key] / total;
        const double gradient = scale * probability * (gradients[key] - mean_gradient / total);
        add_scaled(answer_at(&tensors[Y], row, offset), probability,
                   values_at(&tensors[V], groups, key, 0), length);
        add_scaled(answer_at(&tensors[DQ], row, offset), gradient,
                   values_at(&tensors[K], groups, key, 0), length);
        add_scaled(answer_at(&tensors[DK], key, 0), gradient, q, length);
        add_scaled(answer_at(&tensors[DV], key, 0), probability, dy, length);
    }
}

static void prepare_attention(struct op_operands *operands)
{
    for (size_t offset = 0; offset < operands->tensors[Y].answer.shape.columns;
         offset += operands->problem->details.block.head_dim)
        for (size_t row = 0; row < operands->problem->batch; row++)
            expect_query(operands, row, offset);
}

static struct loraprof_attention attention_of(const struct op_operands *operands)
{
    const struct block_details *const block = &operands->problem->details.block;
    const struct op_tensor *const tensors = operands->tensors;
    return (struct loraprof_attention){.sequences = 1,
                                       .tokens = operands->problem->batch,
                                       .heads = operands->problem->out / block->head_dim,
                                       .kv_heads = block->kv_heads,
                                       .head_dim = block->head_dim,
                                       .is_causal = !block->is_bidirectional,
                                       .q = tensors[Q].values,
                                       .k = tensors[K].values,
                                       .v = tensors[V].values,
                                       .y = tensors[Y].values,
                                       .log_sums = tensors[LOG_SUMS].values,
                                       .dy = tensors[DY].values,
                                       .dq = tensors[DQ].values,
                                       .dk = tensors[DK].values,
                                       .dv = tensors[DV].values};
}

static void run_attention(const void *operands, const struct loraprof_context *context)
{
    const struct loraprof_attention attention = attention_of(operands);
    loraprof_attention(context, &attention);
}

static void run_attention_backward(const void *operands, const struct loraprof_context *context)
{
    const struct loraprof_attention attention = attention_of(operands);
    loraprof_attention_backward(context, &attention);
}

const struct training_op attention_op = {TRAINING_WORKLOAD("attention", true), lay_out_attention,
                                         prepare_attention,
                                         .ours = {run_attention, run_attention_backward}};

enum { ROPE_X, ROPE_DY, ROPE_Y, ROPE_DX, COS_SIN, COS_MINUS_SIN };

static void lay_out_rope(struct op_operands *operands, struct arena *arena)
{
    (void)arena;
    const size_t rows = operands->problem->batch, width = operands->problem->out;
    const size_t head_dim = operands->problem->details.block.head_dim;
    struct op_tensor *const tensors = operands->tensors;
    tensors[ROPE_X] = op_input("x", rows, width, 1);
    tensors[ROPE_DY] = op_input("dy", rows, width, 1);
    tensors[ROPE_Y] = op_output("y", rows, width, BY_FORWARD, 0.5);
    tensors[ROPE_DX] = op_output("dx", rows, width, BY_BACKWARD, 0.5);
    tensors[COS_SIN] = op_input("cos_sin", rows, head_dim, 1);
    tensors[COS_MINUS_SIN] = op_input("cos_minus_sin", rows, head_dim, 0);
}

static void prepare_rope(struct op_operands *operands)
{
    const struct op_tensor *const tensors = operands->tensors;
    const size_t width = operands->problem->out, head_dim = tensors[COS_SIN].columns;
    const size_t half = head_dim / 2;
    for (size_t i = 0; i < operands->problem->batch * head_dim; i++)
        tensors[COS_MINUS_SIN].values[i] =
            tensors[COS_SIN].values[i] * (i % head_dim < half ? 1.f : -1.f);
    for (size_t i = 0; i < operands->problem->batch * width; i++) {
        const size_t other = i % head_dim < half ? i + half : i - half;
        const float *const angle =
            tensors[COS_SIN].values + i / width * head_dim + size_min(i, other) % head_dim;
        const double cosine = (double)angle[0], sine = (other > i ? -1 : 1) * (double)angle[half];
        tensors[ROPE_Y].answer.expected[i] = cosine * (double)tensors[ROPE_X].values[i] +
                                             sine * (double)tensors[ROPE_X].values[other];
        tensors[ROPE_DX].answer.expected[i] = cosine * (double)tensors[ROPE_DY].values[i] -
                                              sine * (double)tensors[ROPE_DY].values[other];
    }
}

static void rotate(const struct op_operands *operands, const struct loraprof_context *context,
                   size_t angles, size_t from, size_t to)
{
    const struct op_tensor *const tensors = operands->tensors;
    const size_t head_dim = tensors[angles].columns;
    loraprof_rope(context, &(struct loraprof_rope){1, operands->problem->batch,
                                                   operands->problem->out / head_dim, head_dim,
                                                   tensors[angles].values, tensors[from].values,
                                                   tensors[to].values});
}

static void run_rope(const void *operands, const struct loraprof_context *context)
{
    rotate(operands, context, COS_SIN, ROPE_X, ROPE_Y);
}

static void run_rope_backward(const void *operands, const struct loraprof_context *context)
{
    rotate(operands, context, COS_MINUS_SIN, ROPE_DY, ROPE_DX);
}

const struct training_op rope_op = {TRAINING_WORKLOAD("RoPE", true), lay_out_rope, prepare_rope,
                                    .ours = {run_rope, run_rope_backward}};
