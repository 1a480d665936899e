#include "cuda/baseline.h"

#include <stdlib.h>

#include "base/text.h"

struct builder {
    struct baseline *baseline;
    const struct blas_library *library;
    struct operands *operands;
    struct error *error;
};

static bool add(const struct builder *builder, const struct blas_task *task)
{
    struct baseline *baseline = builder->baseline;
    void *grown = realloc(baseline->products, (baseline->count + 1) * sizeof *baseline->products);
    if (!grown)
        return FAIL(builder->error, "out of memory");
    baseline->products = grown;
    return blas_product_open(&baseline->products[baseline->count++], builder->library,
                             builder->operands, task, builder->error);
}

/* All rows, from the input straight to the output. */
static bool add_whole(const struct builder *builder, enum weight weight, float alpha, float beta)
{
    const struct operands *operands = builder->operands;
    return add(builder,
               &(struct blas_task){weight, &operands->input, &operands->output, alpha, beta,
                                   .rows = operands->output.layout.rows, .adapters = 1});
}

/* The adapter's two low-rank matmuls, on the rows that `task` names. */
static bool add_adapter(const struct builder *builder, struct blas_task task)
{
    const struct operands *operands = builder->operands;
    task.weight = WEIGHT_A;
    task.input = &operands->input;
    task.output = &operands->narrow;
    task.alpha = operands->problem.scale;
    if (!add(builder, &task))
        return false;
    task.weight = WEIGHT_B;
    task.input = &operands->narrow;
    task.output = &operands->output;
    task.alpha = task.beta = 1;
    return add(builder, &task);
}

/* Adjacent adapters with equally many rows make one task. */
static bool add_groups(const struct builder *builder, enum blas_batching batching)
{
    const struct cuda_problem *problem = &builder->operands->problem;
    struct blas_task task = {.batching = batching};
    while (task.first_adapter < problem->adapters) {
        const size_t *rows = problem->group_rows + task.first_adapter;
        task.rows = rows[0];
        task.adapters = 1;
        while (task.first_adapter + task.adapters < problem->adapters &&
               rows[task.adapters] == task.rows)
            task.adapters++;
        if (task.rows && !add_adapter(builder, task))
            return false;
        task.first_adapter += task.adapters;
        task.first_row += task.adapters * task.rows;
    }
    return true;
}

/* Batches by adapter or by row, whichever is faster. */
static bool add_batched(const struct builder *builder)
{
    struct baseline *kept = builder->baseline, other = {0};
    struct builder by_row = *builder;
    by_row.baseline = &other;
    struct timer *timer = builder->library->timer;
    double kept_ns, other_ns;
    const bool done =
        add_groups(builder, BLAS_STRIDED) &&
        add_adapter(&by_row, (struct blas_task){.rows = 1, .batching = BLAS_BY_ROW}) &&
        timer_best(timer, baseline_work(kept), &kept_ns, builder->error) &&
        timer_best(timer, baseline_work(&other), &other_ns, builder->error);
    if (done && other_ns < kept_ns) {
        baseline_close(kept);
        *kept = other;
    } else {
        baseline_close(&other);
    }
    return done;
}

static bool add_all(const struct builder *builder, enum cuda_method method)
{
    const struct cuda_problem *problem = &builder->operands->problem;
    if (problem->workload == CUDA_MERGE)
        return add_whole(builder, WEIGHT_B, problem->scale, 1);
    if (problem->workload == CUDA_LAYER && !add_whole(builder, WEIGHT_W, 1, 0))
        return false;
    if (method == CUDA_BATCHED)
        return add_batched(builder);
    return method == CUDA_DENSE || add_groups(builder, BLAS_EACH);
}

bool baseline_open(struct baseline *baseline, const struct blas_library *library,
                   struct operands *operands, enum cuda_method method, struct cuda_kernel *kernel,
                   struct error *error)
{
    static const char *const prefixes[] = {
        [BLAS_EACH] = "cublas", [BLAS_STRIDED] = "cublas strided", [BLAS_BY_ROW] = "cublas by-row"};
    if (!add_all(&(struct builder){baseline, library, operands, error}, method))
        return false;
    text_copy(kernel->name, sizeof kernel->name, prefixes[baseline->products->task.batching]);
    for (size_t i = 0; i < baseline->count; i++)
        text_append(kernel->name, sizeof kernel->name, "%c%s", i ? '+' : ' ',
                    blas_product_name(&baseline->products[i]));
    return true;
}

void baseline_close(struct baseline *baseline)
{
    for (size_t i = 0; i < baseline->count; i++)
        blas_product_close(&baseline->products[i]);
    free(baseline->products);
}

static bool enqueue(const void *context, size_t copy, struct error *error)
{
    const struct baseline *baseline = context;
    for (size_t i = 0; i < baseline->count; i++)
        if (!blas_product_enqueue(&baseline->products[i], copy, error))
            return false;
    return true;
}

struct work baseline_work(const struct baseline *baseline)
{
    return (struct work){enqueue, baseline};
}
