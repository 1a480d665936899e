#include "workloads/merge_loss.h"

#include <string.h>

#include "base/random.h"
#include "base/sizes.h"

enum { MOST_INPUTS = 2048, MOST_OUTPUTS = 256, TRIAL_ROWS = 8 };

static struct loraprof_weights weights_of(const struct merge_trial *trial, enum dtype dtype)
{
    return (struct loraprof_weights){trial->in, trial->out, dtype_in_library(dtype),
                                     trial->weights};
}

void merge_trial_lay_out(struct merge_trial *trial, const struct problem *problem,
                         struct arena *arena)
{
    *trial = (struct merge_trial){problem, size_min(problem->in, MOST_INPUTS),
                                  .out = size_min(problem->out, MOST_OUTPUTS)};
    const struct loraprof_weights plain = weights_of(trial, DTYPE_F32),
                                  own = weights_of(trial, problem->dtype);
    const struct loraprof_adapter adapter = {trial->in, trial->out, .rank = problem->rank};
    trial->before = arena_take(arena, trial->in * trial->out, sizeof(float));
    trial->after = arena_take(arena, trial->in * trial->out, sizeof(float));
    trial->change = arena_take(arena, trial->in * trial->out, sizeof(float));
    trial->x = arena_take(arena, trial->in, sizeof(float));
    trial->weights = arena_take(
        arena, 1, size_max(loraprof_weights_bytes(&plain), loraprof_weights_bytes(&own)));
    trial->adapter = arena_take(arena, 1, loraprof_adapter_bytes(&adapter));
    trial->scratch = arena_take(arena, 1, loraprof_merge_scratch_bytes(trial->in));
}

/* Box and Muller's method. A block's scale hangs on its largest weight, so the tails matter. */
static void fill_normal(struct random *random, float *values, size_t count, double deviation)
{
    for (size_t i = 0; i < count; i += 2) {
        const float radius = (float)deviation * sqrtf(-2 * logf((float)(1 - random_unit(random))));
        const float angle = (float)(2 * M_PI * random_unit(random));
        values[i] = radius * cosf(angle);
        if (i + 1 < count)
            values[i + 1] = radius * sinf(angle);
    }
}

/* Rounds `before` to the type, and gives that merged with the adapter. */
static void merge(const struct merge_trial *trial, enum dtype dtype,
                  const struct loraprof_adapter *adapter, float *merged)
{
    const struct loraprof_context context = {loraprof_default_settings(loraprof_isa_best()), 0, 1,
                                             trial->scratch};
    const struct loraprof_weights weights = weights_of(trial, dtype);
    loraprof_weights_pack(&weights, row_major(trial->before, trial->in));
    loraprof_weights_unpack(&weights, 0, trial->out, trial->before);
    loraprof_merge(&context, &weights, adapter);
    loraprof_weights_unpack(&weights, 0, trial->out, merged);
}

static double dot(const float *a, const float *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * (double)b[i];
    return sum;
}

static void log_softmax(double *values, size_t count, double deviation)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += exp(values[i] / deviation);
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] / deviation - log(total);
}

/* Of the merged outputs from the unmerged ones, on the trial's x. */
static double divergence(const struct merge_trial *trial)
{
    double exact[MOST_OUTPUTS], merged[MOST_OUTPUTS], squares = 0, nats = 0;
    for (size_t i = 0; i < trial->out; i++) {
        exact[i] = dot(trial->x, trial->before + i * trial->in, trial->in) +
                   dot(trial->x, trial->change + i * trial->in, trial->in);
        merged[i] = dot(trial->x, trial->after + i * trial->in, trial->in);
        squares += exact[i] * exact[i];
    }
    const double deviation = sqrt(squares / (double)trial->out);
    log_softmax(exact, trial->out, deviation);
    log_softmax(merged, trial->out, deviation);
    for (size_t i = 0; i < trial->out; i++)
        nats += exp(exact[i]) * (exact[i] - merged[i]);
    return fabs(nats);
}

struct merge_loss merge_trial_run(const struct merge_trial *trial,
                                  const struct reference_adapter *adapter, bool is_real)
{
    const struct problem *const problem = trial->problem;
    const size_t count = trial->in * trial->out;
    struct loraprof_adapter packed = {trial->in, trial->out, problem->rank, (float)adapter->scale,
                                      trial->adapter};
    loraprof_adapter_pack(&packed, adapter->a, adapter->b);
    memset(trial->before, 0, count * sizeof(float));
    merge(trial, DTYPE_F32, &packed, trial->change);

    const double own_size =
        sqrt(dot(trial->change, trial->change, count) / (double)count) / ASSUMED_WEIGHT_RMS;
    struct merge_loss loss = {.size = is_real ? own_size : ASSUMED_ADAPTER_SIZE,
                              .is_size_assumed = !is_real};
    if (problem->details.adapter_size > 0)
        loss = (struct merge_loss){.size = problem->details.adapter_size, .is_size_assumed = true};
    if (!(own_size > 0))
        return UNKNOWN_MERGE_LOSS;
    packed.scale *= (float)(loss.size / own_size);
    for (size_t i = 0; i < count; i++)
        trial->change[i] *= (float)(loss.size / own_size);

    struct random random = {problem_seed(problem, OPERAND_W)};
    fill_normal(&random, trial->before, count, ASSUMED_WEIGHT_RMS);
    merge(trial, problem->dtype, &packed, trial->after);
    for (size_t row = 0; row < TRIAL_ROWS; row++) {
        fill_normal(&random, trial->x, trial->in, 1);
        loss.kl += divergence(trial) / TRIAL_ROWS;
    }
    for (size_t i = 0; i < count; i++)
        trial->after[i] -= trial->before[i];
    const double wanted = dot(trial->change, trial->change, count);
    loss.survival = dot(trial->after, trial->change, count) / wanted;
    loss.noise = sqrt(
        fmax(0, dot(trial->after, trial->after, count) / wanted - loss.survival * loss.survival));
    return loss;
}
