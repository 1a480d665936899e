/* The element-wise workloads. Cold mode rotates every operand, and the output. */
#include "workloads/ops/pointwise.h"

#include "base/sizes.h"
#include "workloads/catalog.h"
#include "workloads/operands/ring.h"
#include "workloads/providers/ours/runner.h"
#include "workloads/verify/pointwise_reference.h"
#include "workloads/verify/reference.h"

#define TANH_FACTOR 1.5f

/* In the order that they lie in. An operation uses the first few of each kind. */
enum array { OUT, X, Y, Z };
enum vector { GAMMA, BETA, MEAN, VARIANCE };

static const struct operation {
    const struct workload *workload;
    size_t inputs, vectors;
    double flops; /* for each element, with those inside our sigmoid (22) and tanh (24) */
    struct pointwise_fusion fusion;
} operations[POINTWISE_COUNT] = {
    [POINTWISE_RELU_ADD] = {&relu_add_workload, 2, 0, 2, {0.10, 5, 3}},
    [POINTWISE_ADD_MUL] = {&add_mul_workload, 3, 0, 2, {0.10, 6, 4}},
    [POINTWISE_MUL_ADD] = {&mul_add_workload, 3, 0, 2, {0.10, 6, 4}},
    [POINTWISE_SIGMOID_MUL] = {&sigmoid_mul_workload, 2, 0, 23, {0.15, 5, 3}},
    [POINTWISE_TANH_SCALE] = {&tanh_scale_workload, 1, 0, 25, {0.15, 4, 2}},
    [POINTWISE_ADD_RELU_MUL] = {&add_relu_mul_workload, 3, 0, 3, {0.20, 8, 4}},
    [POINTWISE_BATCH_NORM] = {&batch_norm_workload, 1, 4, 4, {0.25, 8, 2}},
    [POINTWISE_LAYER_NORM] = {&layer_norm_workload, 1, 2, 7, {0.25, 10, 3}},
};

struct operands {
    const struct problem *problem;
    enum pointwise_operation operation;
    size_t arrays[Z + 1], vectors[VARIANCE + 1]; /* floats into a copy; 0 for those unused */
    struct ring ring;
    struct kernel_runner runner;
    struct reference answer;
};

const struct pointwise_fusion *pointwise_fusion_of(const struct workload *workload)
{
    for (size_t i = 0; i < POINTWISE_COUNT; i++)
        if (operations[i].workload == workload)
            return &operations[i].fusion;
    return NULL;
}

/* Puts `count` runs of so many floats from `start` on, and returns where they end. */
static size_t place(size_t *offsets, size_t count, size_t floats, size_t start)
{
    for (size_t i = 0; i < count; i++, start += ring_staggered_stride(floats))
        offsets[i] = start;
    return start;
}

static void lay_out(struct operands *operands, enum pointwise_operation operation,
                    const struct setup *setup, struct arena *arena)
{
    const struct problem *const problem = setup->problem;
    const size_t arrays_end =
        place(operands->arrays, 1 + operations[operation].inputs, pointwise_elements(problem), 0);
    const size_t bytes = sizeof(float) * place(operands->vectors, operations[operation].vectors,
                                               problem->out, arrays_end);
    const size_t scratch_bytes =
        size_round_up(pointwise_scratch_bytes(operation, problem->batch, problem->out), 4 * KIB);
    operands->problem = problem;
    operands->operation = operation;
    ring_lay_out(&operands->ring, arena, bytes, ring_copies(setup, bytes));
    operands->runner = (struct kernel_runner){
        setup, arena_take(arena, problem->threads, scratch_bytes), .scratch_bytes = scratch_bytes};
    reference_lay_out(
        &operands->answer, arena,
        (struct reference_shape){problem->batch, problem->out, .by_row = true, .typical = 0.5});
}

static struct pointwise work_on(const struct operands *operands, float *copy)
{
    return (struct pointwise){
        .operation = operands->operation,
        .rows = operands->problem->batch,
        .columns = operands->problem->out,
        .out = copy + operands->arrays[OUT],
        .x = copy + operands->arrays[X],
        .y = copy + operands->arrays[Y],
        .z = copy + operands->arrays[Z],
        .gamma = copy + operands->vectors[GAMMA],
        .beta = copy + operands->vectors[BETA],
        .mean = copy + operands->vectors[MEAN],
        .variance = copy + operands->vectors[VARIANCE],
        .factor = TANH_FACTOR,
    };
}

/* Inputs reach well into the bends of sigmoid and tanh, and variances stay clear of zero. */
static void draw_inputs(void *argument)
{
    struct operands *const operands = argument;
    float *const copy = ring_first(&operands->ring);
    const bool is_norm = operations[operands->operation].vectors > 0;
    ring_fill(&operands->ring, setup_input_seed(operands->runner.setup, OPERAND_X),
              is_norm ? 1 : 4);
    if (operands->operation == POINTWISE_BATCH_NORM) {
        for (size_t i = 0; i < operands->problem->out; i++)
            copy[operands->vectors[VARIANCE] + i] += 1.25f;
        ring_replicate(&operands->ring);
    }
    const struct pointwise work = work_on(operands, copy);
    pointwise_reference(&work, operands->answer.expected);
}

static bool verify(void *argument, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error)
{
    (void)error;
    struct operands *const operands = argument;
    struct ring ahead = operands->ring;
    const struct pointwise work = work_on(operands, ring_next(&ahead));
    reference_poison(work.out, pointwise_elements(operands->problem));
    variant->implementation->call(operands, variant);
    *mismatch = reference_compare(&operands->answer, "y", row_major(work.out, work.columns));
    return true;
}

/* Both ways are credited with the same work, so that their rates compare as their times do. */
static void describe(const void *argument, const struct variant *variant,
                     struct variant_facts *facts)
{
    const struct operands *const operands = argument;
    const struct operation *const operation = &operations[operands->operation];
    const size_t elements = pointwise_elements(operands->problem);
    const size_t floats_read =
        operation->inputs * elements + operation->vectors * operands->problem->out;
    describe_our_kernel(variant, facts);
    facts->flops = operation->flops * (double)elements;
    facts->read_bytes = (double)(floats_read * sizeof(float));
    facts->written_bytes = (double)(elements * sizeof(float));
    facts->activation_bytes = facts->read_bytes + facts->written_bytes;
    facts->rotates_activations = true;
}

static void run_separate(const void *work, const struct loraprof_context *context)
{
    pointwise_separate(context, work);
}

static void run_fused(const void *work, const struct loraprof_context *context)
{
    pointwise_fused(context, work);
}

static void call(struct operands *operands, const struct variant *variant, kernel_job *job)
{
    const struct pointwise work = work_on(operands, ring_next(&operands->ring));
    runner_run(&operands->runner, &variant->settings, job, &work);
}

static void call_separate(void *operands, const struct variant *variant)
{
    call(operands, variant, run_separate);
}

static void call_fused(void *operands, const struct variant *variant)
{
    call(operands, variant, run_fused);
}

static const struct implementation implementations[] = {
    {"separate", "loraprof, a pass per step", &our_provider, RUNS_UNFUSED, .call = call_separate},
    {"fused", "loraprof, one pass", &our_provider, .alias = "tuned", .call = call_fused},
    ROWS_BY_ISA(.call = call_fused),
};

#define DEFINE_WORKLOAD(id, operation, word, text)                                                 \
    static void lay_out_##id(void *operands, const struct setup *setup, struct arena *arena)       \
    {                                                                                              \
        lay_out(operands, operation, setup, arena);                                                \
    }                                                                                              \
    const struct workload id##_workload = {                                                        \
        .name = (word),                                                                            \
        .summary = (text),                                                                         \
        .varies = VARIES_LAYER,                                                                    \
        .is_pointwise = true,                                                                      \
        .dtypes = 1 << DTYPE_F32,                                                                  \
        .implementations = implementations,                                                        \
        .implementation_count = COUNT_OF(implementations),                                         \
        .operands_bytes = sizeof(struct operands),                                                 \
        .lay_out = lay_out_##id,                                                                   \
        .draw_inputs = draw_inputs,                                                                \
        .verify = verify,                                                                          \
        .describe = describe,                                                                      \
    }

DEFINE_WORKLOAD(relu_add, POINTWISE_RELU_ADD, "relu-add", "element-wise: max(0, x + y)");
DEFINE_WORKLOAD(add_mul, POINTWISE_ADD_MUL, "add-mul", "element-wise: (x + y) z");
DEFINE_WORKLOAD(mul_add, POINTWISE_MUL_ADD, "mul-add", "element-wise: x y + z");
DEFINE_WORKLOAD(sigmoid_mul, POINTWISE_SIGMOID_MUL, "sigmoid-mul", "element-wise: y sigmoid(x)");
DEFINE_WORKLOAD(tanh_scale, POINTWISE_TANH_SCALE, "tanh-scale", "element-wise: c tanh(x)");
DEFINE_WORKLOAD(add_relu_mul, POINTWISE_ADD_RELU_MUL, "add-relu-mul",
                "element-wise: max(0, x + y) z");
DEFINE_WORKLOAD(batch_norm, POINTWISE_BATCH_NORM, "batch-norm",
                "normalising each column, by given statistics");
DEFINE_WORKLOAD(layer_norm, POINTWISE_LAYER_NORM, "layer-norm",
                "normalising each row, by its own statistics");
