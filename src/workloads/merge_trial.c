#include "workloads/merge_trial.h"

#include <string.h>

#include "base/random.h"
#include "base/sizes.h"

enum { TRIAL_ROWS = 8, TRIAL_WEIGHTS = TRIAL_INPUTS * TRIAL_OUTPUTS };

static void lay_out(struct merge_trial *trial, size_t most_rank)
{
    struct arena *const arena = &trial->arena;
    const struct loraprof_weights weights = {TRIAL_INPUTS, TRIAL_OUTPUTS, LORAPROF_F32, NULL};
    const struct loraprof_adapter adapter = {TRIAL_INPUTS, TRIAL_OUTPUTS, .rank = most_rank};
    trial->source = arena_take(arena, TRIAL_WEIGHTS, sizeof(float));
    trial->before = arena_take(arena, TRIAL_WEIGHTS, sizeof(float));
    trial->after = arena_take(arena, TRIAL_WEIGHTS, sizeof(float));
    trial->change = arena_take(arena, TRIAL_WEIGHTS, sizeof(float));
    trial->xs = arena_take(arena, (size_t)TRIAL_ROWS * TRIAL_INPUTS, sizeof(float));
    trial->weights = arena_take(arena, 1, loraprof_weights_bytes(&weights));
    trial->adapter = arena_take(arena, 1, loraprof_adapter_bytes(&adapter));
    trial->scratch = arena_take(arena, 1, loraprof_merge_scratch_bytes(TRIAL_INPUTS));
}

/* The Box-Muller method. A block's scale comes from its largest weight, so the tails matter. */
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

/* Packs `from` as this type into the trial's weights, and gives the values that they hold. */
static struct loraprof_weights round_to(const struct merge_trial *trial, enum dtype dtype,
                                        size_t in, size_t out, const float *from, float *rounded)
{
    const struct loraprof_weights weights = {in, out, dtype_in_library(dtype), trial->weights};
    loraprof_weights_pack(&weights, row_major(from, in));
    loraprof_weights_unpack(&weights, 0, out, rounded);
    return weights;
}

bool merge_trial_open(struct merge_trial *trial, enum dtype dtype, size_t most_rank, uint64_t seed,
                      struct error *error)
{
    *trial = (struct merge_trial){.dtype = dtype};
    lay_out(trial, most_rank);
    if (!arena_map(&trial->arena, error))
        return false;
    lay_out(trial, most_rank);
    struct random random = {seed};
    fill_normal(&random, trial->source, TRIAL_WEIGHTS, ASSUMED_WEIGHT_RMS);
    fill_normal(&random, trial->xs, (size_t)TRIAL_ROWS * TRIAL_INPUTS, 1);
    round_to(trial, DTYPE_BF16, TRIAL_INPUTS, TRIAL_OUTPUTS, trial->source, trial->source);
    return true;
}

void merge_trial_close(struct merge_trial *trial)
{
    arena_unmap(&trial->arena);
}

/* Leaves `w` as this type holds it in `before`, and that merged with the adapter in `merged`. */
static void merge(const struct merge_trial *trial, enum dtype dtype, const float *w,
                  const struct loraprof_adapter *adapter, float *merged)
{
    const struct loraprof_context context = {loraprof_default_settings(loraprof_isa_best()), 0, 1,
                                             trial->scratch};
    const struct loraprof_weights weights =
        round_to(trial, dtype, adapter->in, adapter->out, w, trial->before);
    loraprof_merge(&context, &weights, adapter);
    loraprof_weights_unpack(&weights, 0, adapter->out, merged);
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

/* Of the merged outputs from the unmerged ones, on one input. */
static double divergence(const struct merge_trial *trial, const float *x, size_t in, size_t out)
{
    double exact[TRIAL_OUTPUTS], merged[TRIAL_OUTPUTS], squares = 0, nats = 0;
    for (size_t i = 0; i < out; i++) {
        exact[i] = dot(x, trial->before + i * in, in) + dot(x, trial->change + i * in, in);
        merged[i] = dot(x, trial->after + i * in, in);
        squares += exact[i] * exact[i];
    }
    const double deviation = sqrt(squares / (double)out);
    log_softmax(exact, out, deviation);
    log_softmax(merged, out, deviation);
    for (size_t i = 0; i < out; i++)
        nats += exp(exact[i]) * (exact[i] - merged[i]);
    return fabs(nats);
}

/* Leaves what the merge changed in `before`. */
static double survival(const struct merge_trial *trial, size_t count)
{
    for (size_t i = 0; i < count; i++)
        trial->before[i] = trial->after[i] - trial->before[i];
    return dot(trial->before, trial->change, count) / dot(trial->change, trial->change, count);
}

/*
 * The share of a small change to `after` that quantising passes on. For normal weights V it is
 * ⟨Q(V), V⟩ / ‖V‖² on average (Stein's lemma), which a sample gives far more exactly than it gives
 * the few weights that the change moves by a whole step.
 */
static double quantising_gain(const struct merge_trial *trial, size_t in, size_t out)
{
    round_to(trial, trial->dtype, in, out, trial->after, trial->before);
    return dot(trial->before, trial->after, in * out) / dot(trial->after, trial->after, in * out);
}

struct merge_outcome merge_trial_run(const struct merge_trial *trial, struct module_update update,
                                     size_t outputs, double size)
{
    const size_t in = size_min(update.in, TRIAL_INPUTS), out = size_min(update.out, outputs),
                 count = in * out;
    struct loraprof_adapter adapter = {in, out, update.rank, (float)update.factors.scale,
                                       trial->adapter};
    update.factors.a.column_stride *= update.in / in;
    update.factors.b.row_stride *= update.out / out;
    loraprof_adapter_pack(&adapter, update.factors.a, update.factors.b);
    memset(trial->after, 0, count * sizeof(float));
    merge(trial, DTYPE_F32, trial->after, &adapter, trial->change);

    const double own_size =
        sqrt(dot(trial->change, trial->change, count) / (double)count) / ASSUMED_WEIGHT_RMS;
    if (!(own_size > 0))
        return UNKNOWN_MERGE_OUTCOME;
    struct merge_outcome outcome = {.size = size > 0 ? size : own_size};
    adapter.scale *= (float)(outcome.size / own_size);
    for (size_t i = 0; i < count; i++)
        trial->change[i] *= (float)(outcome.size / own_size);

    merge(trial, trial->dtype, trial->source, &adapter, trial->after);
    for (size_t row = 0; row < TRIAL_ROWS; row++)
        outcome.kl += divergence(trial, trial->xs + row * TRIAL_INPUTS, in, out) / TRIAL_ROWS;
    outcome.survival = outcome.survival_merge_first = survival(trial, count);
    const double moved =
        dot(trial->before, trial->before, count) / dot(trial->change, trial->change, count);
    outcome.noise = sqrt(fmax(0, moved - outcome.survival * outcome.survival));
    if (dtype_is_quantised(trial->dtype)) {
        merge(trial, DTYPE_BF16, trial->source, &adapter, trial->after);
        outcome.survival_merge_first = survival(trial, count);
        outcome.survival_merge_first *= quantising_gain(trial, in, out);
    }
    return outcome;
}
