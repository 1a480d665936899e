#include "workloads/ops/linear.h"

struct call {
    struct linear *linear;
    struct loraprof_weights weights;
    struct loraprof_adapter adapter;
};

static struct loraprof_weights next_weights(const struct linear *linear, struct packed *weights)
{
    return weights_at(linear->setup->problem, ring_next(&weights->ring));
}

static inline struct loraprof_adapter next_adapter(const struct linear *linear,
                                                   struct packed *adapter)
{
    const struct problem *const problem = linear->setup->problem;
    return (struct loraprof_adapter){problem->in, problem->out, problem->rank, adapter->scale,
                                     ring_next(&adapter->ring)};
}

void linear_call_dense(void *operands, const struct variant *variant)
{
    (void)variant;
    struct linear *const linear = operands;
    baseline_multiply(&linear->w, linear->setup->platform, ring_first(&linear->x),
                      ring_first(&linear->y));
}

void linear_add_plain_adapter(struct linear *linear, struct baseline *a, struct baseline *b)
{
    float *const narrow = ring_first(&linear->narrow);
    baseline_multiply(a, linear->setup->platform, ring_first(&linear->x), narrow);
    baseline_multiply(b, linear->setup->platform, narrow, ring_first(&linear->y));
}

void linear_call_openblas_adapter(void *operands, const struct variant *variant)
{
    (void)variant;
    struct linear *const linear = operands;
    linear_add_plain_adapter(linear, &linear->a, &linear->b);
}

void linear_call_openblas_layer(void *operands, const struct variant *variant)
{
    linear_call_dense(operands, variant);
    linear_call_openblas_adapter(operands, variant);
}

static void run_forward(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    const struct linear *const linear = call->linear;
    loraprof_forward(context, &call->adapter, linear->setup->problem->batch, ring_first(&linear->x),
                     ring_first(&linear->y));
}

void linear_add_adapter(struct linear *linear, const struct variant *variant,
                        struct packed *adapter)
{
    tuned_run(&linear->tuned, &variant->settings, run_forward,
              &(struct call){linear, .adapter = next_adapter(linear, adapter)});
}

void linear_call_tuned_adapter(void *operands, const struct variant *variant)
{
    struct linear *const linear = operands;
    linear_add_adapter(linear, variant, &linear->adapter);
}

static void run_layer(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    const struct linear *const linear = call->linear;
    const size_t batch = linear->setup->problem->batch;
    const float *const x = ring_first(&linear->x);
    float *const y = ring_first(&linear->y);
    if (!call->adapter.packed)
        loraprof_linear(context, &call->weights, batch, x, y);
    else if (linear->uses & USES_GAINS)
        loraprof_dora(context, &call->weights, &call->adapter, ring_first(&linear->gains), batch, x,
                      y);
    else
        loraprof_layer(context, &call->weights, &call->adapter, batch, x, y);
}

void linear_multiply(struct linear *linear, const struct variant *variant, struct packed *weights)
{
    tuned_run(&linear->tuned, &variant->settings, run_layer,
              &(struct call){linear, .weights = next_weights(linear, weights)});
}

void linear_call_base(void *operands, const struct variant *variant)
{
    struct linear *const linear = operands;
    linear_multiply(linear, variant, &linear->weights);
}

void linear_call_fused(void *operands, const struct variant *variant)
{
    struct linear *const linear = operands;
    tuned_run(&linear->tuned, &variant->settings, run_layer,
              &(struct call){linear, next_weights(linear, &linear->weights),
                             next_adapter(linear, &linear->adapter)});
}

static void run_merge(const void *arguments, const struct loraprof_context *context)
{
    const struct call *const call = arguments;
    const float *const magnitudes = ring_first(&call->linear->gains);
    if (magnitudes)
        loraprof_dora_merge(context, &call->weights, &call->adapter, magnitudes);
    else
        loraprof_merge(context, &call->weights, &call->adapter);
}

void linear_merge(struct linear *linear, const struct loraprof_settings *settings)
{
    const struct call call = {linear, next_weights(linear, &linear->merged),
                              next_adapter(linear, &linear->adapter)};
    tuned_run(&linear->tuned, settings, run_merge, &call);
}

bool linear_time_plugin(void *operands, const struct variant *variant, const struct burst *burst,
                        double *sample_ns, struct error *error)
{
    return plugins_time(&((struct linear *)operands)->plugins, variant, burst, sample_ns, error);
}

/* BLAS has no routine for this. In whole chunks, compilers vectorise it. */
static void scale_row(float *restrict y, const float *restrict gains, size_t count)
{
    enum { CHUNK = 16 };
    for (; count >= CHUNK; count -= CHUNK, y += CHUNK, gains += CHUNK)
        for (size_t j = 0; j < CHUNK; j++)
            y[j] *= gains[j];
    for (size_t j = 0; j < count; j++)
        y[j] *= gains[j];
}

void linear_apply_gains(const struct linear *linear)
{
    const struct problem *const problem = linear->setup->problem;
    float *const y = ring_first(&linear->y);
    for (size_t row = 0; linear->uses & USES_GAINS && row < problem->batch; row++)
        scale_row(y + row * problem->out, ring_first(&linear->gains), problem->out);
}
