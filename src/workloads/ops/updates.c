/*
 * The element-wise steps of training: apply, ewc and fisher. No layout matters to them, so every
 * implementation works on the very same arrays. Repeated, they settle on ordinary values.
 */
#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "workloads/catalog.h"
#include "workloads/operands/ring.h"
#include "workloads/providers/openblas/library.h"
#include "workloads/providers/ours/runner.h"
#include "workloads/verify/reference.h"

enum { ACCUMULATED_ROWS = 8 };

enum step { STEP_APPLY, STEP_EWC, STEP_FISHER };
enum array { GRADIENTS, TARGET, FISHER, ANCHORS };

static const struct step_facts {
    size_t arrays; /* how many it uses, in the order above */
    double flops, arrays_written;
    void (*kernel)(const struct loraprof_context *, const struct loraprof_update *);
} steps[] = {
    [STEP_APPLY] = {2, 2, 2, loraprof_apply},
    [STEP_EWC] = {4, 6, 2, loraprof_ewc},
    [STEP_FISHER] = {2, 4, 1, loraprof_fisher},
};

struct updates {
    const struct setup *setup;
    enum step step;
    size_t count, stride; /* floats in an array, and from one to the next */
    struct ring ring;
    struct kernel_runner runner;
    struct reference answer;
};

struct call {
    enum step step;
    struct loraprof_update update;
};

static void lay_out(struct updates *updates, enum step step, const struct setup *setup,
                    struct arena *arena)
{
    updates->setup = setup;
    updates->step = step;
    updates->count = problem_parameters(setup->problem);
    updates->stride = ring_staggered_stride(updates->count);
    const size_t bytes = steps[step].arrays * updates->stride * sizeof(float);
    ring_lay_out(&updates->ring, arena, bytes, ring_copies(setup, bytes));
    runner_lay_out(&updates->runner, setup, arena, 0, false);
    reference_lay_out(&updates->answer, arena,
                      (struct reference_shape){1, updates->count, .by_row = true, .typical = 0.01});
}

static struct loraprof_update update_of(const struct updates *updates, float *copy)
{
    const bool is_ewc = updates->step == STEP_EWC;
    float *const target = copy + TARGET * updates->stride;
    return (struct loraprof_update){
        .count = updates->count,
        .weights = target,
        .gradients = copy,
        .learning_rate = LEARNING_RATE,
        .rows = ACCUMULATED_ROWS,
        .fisher = is_ewc ? copy + FISHER * updates->stride : target,
        .anchors = is_ewc ? copy + ANCHORS * updates->stride : NULL,
        .strength = EWC_STRENGTH,
        .decay = FISHER_DECAY,
    };
}

/* Sized so that each term of the step moves the result about as much as the others. */
static struct loraprof_update fill(struct updates *updates)
{
    const struct loraprof_update update = update_of(updates, ring_first(&updates->ring));
    const bool is_fisher = updates->step == STEP_FISHER;
    const float limits[] = {is_fisher ? 3 : 2 * (float)update.rows, is_fisher ? 1 : 0.02f, 1000,
                            0.02f};
    struct random random = {setup_input_seed(updates->setup, OPERAND_X)};
    for (size_t i = 0; i < steps[updates->step].arrays; i++)
        random_fill(&random, update.gradients + i * updates->stride, update.count, limits[i]);
    for (size_t i = 0; updates->step != STEP_APPLY && i < update.count; i++)
        update.fisher[i] = fabsf(update.fisher[i]);
    ring_replicate(&updates->ring);
    return update;
}

static double expected_at(enum step step, const struct loraprof_update *update, size_t i)
{
    const double target = (double)update->weights[i], gradient = (double)update->gradients[i];
    const double decay = (double)update->decay;
    if (step == STEP_FISHER)
        return decay * target + (1 - decay) * gradient * gradient;
    const double pull = step == STEP_APPLY ? 0
                                           : (double)update->strength * (double)update->fisher[i] *
                                                 (target - (double)update->anchors[i]);
    return target - (double)update->learning_rate * (gradient / (double)update->rows + pull);
}

static void draw_inputs(void *operands)
{
    struct updates *const updates = operands;
    const struct loraprof_update update = fill(updates);
    for (size_t i = 0; i < update.count; i++)
        updates->answer.expected[i] = expected_at(updates->step, &update, i);
}

static bool verify(void *operands, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error)
{
    struct updates *const updates = operands;
    const struct loraprof_update update = fill(updates);
    variant->implementation->call(updates, variant);
    *mismatch = reference_compare(&updates->answer, updates->step == STEP_FISHER ? "F" : "w",
                                  row_major(update.weights, update.count));
    return updates->step == STEP_FISHER ||
           reference_expect_cleared(update.gradients, update.count, error);
}

static void describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts)
{
    const struct updates *const updates = operands;
    const struct step_facts *const step = &steps[updates->step];
    const double bytes = (double)(updates->count * sizeof(float));
    if (!variant_is_ours(variant))
        text_copy(facts->kernel, sizeof facts->kernel, "saxpy+memset");
    else
        describe_our_kernel(variant, facts);
    facts->parameters = (double)updates->count;
    facts->flops = step->flops * facts->parameters;
    facts->gradient_bytes = bytes;
    facts->weight_bytes = updates->step == STEP_FISHER ? 0 : bytes;
    facts->read_bytes = (double)step->arrays * bytes;
    facts->ewc_bytes = facts->read_bytes - facts->weight_bytes - facts->gradient_bytes;
    facts->written_bytes = step->arrays_written * bytes;
}

static void call_openblas(void *operands, const struct variant *variant)
{
    (void)variant;
    struct updates *const updates = operands;
    blas_apply(updates->setup->platform->blas, update_of(updates, ring_next(&updates->ring)));
}

static void run_step(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    steps[call->step].kernel(context, &call->update);
}

static void call_tuned(void *operands, const struct variant *variant)
{
    struct updates *const updates = operands;
    runner_run(&updates->runner, &variant->settings, run_step,
               &(struct call){updates->step, update_of(updates, ring_next(&updates->ring))});
}

static const struct implementation with_blas[] = {
    {"openblas", "OpenBLAS, saxpy and memset", &openblas_provider, .call = call_openblas},
    ROW_TUNED(.call = call_tuned),
    ROWS_BY_ISA(.call = call_tuned),
};

/* BLAS has no routine for these, so the first row, portable C, is the baseline. */
static const struct implementation without_blas[] = {
    ROWS_BY_ISA(.call = call_tuned),
    ROW_TUNED(.call = call_tuned),
};

#define DEFINE_WORKLOAD(id, step, text, table)                                                     \
    static void lay_out_##id(void *operands, const struct setup *setup, struct arena *arena)       \
    {                                                                                              \
        lay_out(operands, step, setup, arena);                                                     \
    }                                                                                              \
    const struct workload id##_workload = {                                                        \
        .name = #id,                                                                               \
        .summary = (text),                                                                         \
        .varies = VARIES_SHAPE | VARIES_THREADS,                                                   \
        .dtypes = 1 << DTYPE_F32,                                                                  \
        .implementations = (table),                                                                \
        .implementation_count = COUNT_OF(table),                                                   \
        .operands_bytes = sizeof(struct updates),                                                  \
        .lay_out = lay_out_##id,                                                                   \
        .draw_inputs = draw_inputs,                                                                \
        .verify = verify,                                                                          \
        .describe = describe,                                                                      \
    }

DEFINE_WORKLOAD(apply, STEP_APPLY, "a step of descent: w -= lr dw / n; dw = 0", with_blas);
DEFINE_WORKLOAD(ewc, STEP_EWC, "w -= lr (dw / n + lambda F (w - w*)); dw = 0", without_blas);
DEFINE_WORKLOAD(fisher, STEP_FISHER, "the Fisher estimate: F = d F + (1 - d) dw^2", without_blas);
