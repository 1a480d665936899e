#include "workloads/merge_trial.h"

#include <stdlib.h>
#include <string.h>

#include "base/floats.h"
#include "base/sizes.h"
#include "kernels/pack.h"

enum { TRIAL_ROWS = 8, TRIAL_WEIGHTS = TRIAL_INPUTS * TRIAL_OUTPUTS };

enum { ALL_SAMPLED_WEIGHTS = 16 * MIB, FEWEST_OUTPUTS = 16 };

static void lay_out(struct merge_trial *trial)
{
    struct arena *const arena = &trial->arena;
    const struct loraprof_weights weights = {TRIAL_INPUTS, TRIAL_OUTPUTS, LORAPROF_F32, NULL};
    float **const matrices[] = {&trial->random_w, &trial->before, &trial->after, &trial->w,
                                &trial->change};
    for (size_t i = 0; i < COUNT_OF(matrices); i++)
        *matrices[i] = arena_take(arena, TRIAL_WEIGHTS, sizeof(float));
    trial->xs = arena_take(arena, (size_t)TRIAL_ROWS * TRIAL_INPUTS, sizeof(float));
    trial->packed = arena_take(arena, 1, loraprof_weights_bytes(&weights));
    trial->scratch = arena_take(arena, 1, module_update_scratch_bytes());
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

bool merge_trial_open(struct merge_trial *trial, uint64_t seed, struct error *error)
{
    *trial = (struct merge_trial){.size = NAN};
    lay_out(trial);
    if (!arena_map(&trial->arena, error))
        return false;
    lay_out(trial);
    struct random random = {seed};
    fill_normal(&random, trial->random_w, TRIAL_WEIGHTS, ASSUMED_WEIGHT_RMS);
    fill_normal(&random, trial->xs, (size_t)TRIAL_ROWS * TRIAL_INPUTS, 1);
    pack_round(
        &(struct loraprof_weights){TRIAL_INPUTS, TRIAL_OUTPUTS, LORAPROF_BF16, trial->packed},
        trial->random_w, trial->random_w);
    return true;
}

void merge_trial_close(struct merge_trial *trial)
{
    arena_unmap(&trial->arena);
}

size_t merge_trial_outputs(const struct adapter *adapter)
{
    size_t columns = 1;
    for (size_t i = 0; i < adapter->pair_count; i++)
        columns += size_min(adapter->pairs[i].in, TRIAL_INPUTS);
    return size_min(TRIAL_OUTPUTS, size_max(FEWEST_OUTPUTS, ALL_SAMPLED_WEIGHTS / columns));
}

/* `row` has room for a whole row of W, and then one of the update. Blocks of W stay whole. */
static bool sample_row(struct merge_trial *trial, const struct module_update *update,
                       const struct matrix_reader *base, size_t index, float *row,
                       struct error *error)
{
    const size_t in = trial->in, number = index * update->out / trial->out;
    const size_t start = size_min(index % size_divide_up(update->in, in) * in,
                                  (update->in - in) / LARGEST_BLOCK * LARGEST_BLOCK);
    const struct loraprof_context context = module_update_context(trial->scratch);
    if (base && !matrix_reader_read(base, number, 1, row, error))
        return false;
    module_update_rows(update, number, 1, base ? row : NULL, row + update->in, &context);
    memcpy(trial->w + index * in, base ? row + start : trial->random_w + index * in,
           in * sizeof *row);
    memcpy(trial->change + index * in, row + update->in + start, in * sizeof *row);
    return true;
}

bool merge_trial_sample(struct merge_trial *trial, const struct module_update *update,
                        const struct matrix_reader *base, size_t outputs, double size,
                        struct error *error)
{
    float *const row = error_calloc(2 * update->in * sizeof *row, error);
    bool ok = row;
    trial->in = size_min(update->in, TRIAL_INPUTS);
    trial->out = size_min(update->out, outputs);
    trial->is_f16 = base && base->layout.parts[0].type->stored == STORED_F16;
    for (size_t i = 0; ok && i < trial->out; i++)
        ok = sample_row(trial, update, base, i, row, error);
    free(row);
    const size_t count = trial->in * trial->out;
    trial->size = sqrt(floats_dot(trial->change, trial->change, count) /
                       floats_dot(trial->w, trial->w, count));
    if (size > 0 && trial->size > 0) {
        floats_scale(trial->change, count, (float)(size / trial->size));
        trial->size = size;
    }
    return ok;
}

static void round_to(const struct merge_trial *trial, enum dtype dtype, const float *from,
                     float *rounded)
{
    pack_round(
        &(struct loraprof_weights){trial->in, trial->out, dtype_in_library(dtype), trial->packed},
        from, rounded);
}

/* Leaves W as this type holds it in `before`, and that merged with the update in `after`. */
static void merge(const struct merge_trial *trial, enum dtype dtype)
{
    const size_t count = trial->in * trial->out;
    round_to(trial, dtype, trial->w, trial->before);
    memcpy(trial->after, trial->before, count * sizeof(float));
    floats_add_scaled(trial->change, count, 1, trial->after);
    round_to(trial, dtype, trial->after, trial->after);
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
        exact[i] =
            floats_dot(x, trial->before + i * in, in) + floats_dot(x, trial->change + i * in, in);
        merged[i] = floats_dot(x, trial->after + i * in, in);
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
    return floats_dot(trial->before, trial->change, count) /
           floats_dot(trial->change, trial->change, count);
}

/*
 * The share of a small change to `after` that quantising passes on. For normal weights V it is
 * ⟨Q(V), V⟩ / ‖V‖² on average (Stein's lemma), which a sample gives far more exactly than it gives
 * the few weights that the change moves by a whole step.
 */
static double quantising_gain(const struct merge_trial *trial, enum dtype dtype)
{
    const size_t count = trial->in * trial->out;
    round_to(trial, dtype, trial->after, trial->before);
    return floats_dot(trial->before, trial->after, count) /
           floats_dot(trial->after, trial->after, count);
}

double merge_trial_survival_in_16_bits(const struct merge_trial *trial)
{
    if (!(trial->size > 0))
        return NAN;
    merge(trial, trial->is_f16 ? DTYPE_F16 : DTYPE_BF16);
    return survival(trial, trial->in * trial->out);
}

struct merge_outcome merge_trial_run(const struct merge_trial *trial, enum dtype dtype)
{
    const size_t in = trial->in, out = trial->out, count = in * out;
    if (!(trial->size > 0))
        return UNKNOWN_MERGE_OUTCOME;
    struct merge_outcome outcome = {.size = trial->size};
    merge(trial, dtype);
    for (size_t row = 0; row < TRIAL_ROWS; row++)
        outcome.kl += divergence(trial, trial->xs + row * TRIAL_INPUTS, in, out) / TRIAL_ROWS;
    outcome.survival = outcome.survival_merge_first = survival(trial, count);
    const double moved = floats_dot(trial->before, trial->before, count) /
                         floats_dot(trial->change, trial->change, count);
    outcome.noise = sqrt(fmax(0, moved - outcome.survival * outcome.survival));
    if (dtype_is_quantised(dtype)) {
        outcome.survival_merge_first = merge_trial_survival_in_16_bits(trial);
        outcome.survival_merge_first *= quantising_gain(trial, dtype);
    }
    return outcome;
}
