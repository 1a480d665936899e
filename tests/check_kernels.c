/*
 * Runs every kernel of every instruction set that this CPU has against plain double precision:
 * every tile remainder, odd alignments, small blocks, several threads' shares, and operands that
 * end or start at a guard page. It needs only the library, so it can be cross-compiled.
 *
 * Usage: check_kernels [SEED]
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/family.h"
#include "support/kernel_trial.h"
#include "support/pointwise_checks.h"

static enum loraprof_dtype draw_adapter_dtype(struct trial *trial)
{
    static const enum loraprof_dtype dtypes[] = {LORAPROF_F32, LORAPROF_F16, LORAPROF_BF16};
    return dtypes[random_below(&trial->random, 3)];
}

/* Half of the time, the threads share x Aᵀ. */
static void shrink_or_not(struct trial *trial, struct loraprof_low_rank *step)
{
    step->is_cached = random_below(&trial->random, 2);
    if (random_below(&trial->random, 2))
        return;
    step->h = trial_poisoned(trial, step->batch * trial->rank);
    EACH_THREAD(trial) loraprof_shrink(&trial->context, step);
}

static double *check_linear(struct trial *trial, const struct trial_weights *w, const float *x)
{
    const size_t batch = trial->batch, in = trial->in, out = trial->out;
    double *const expected = trial_doubles(trial, NULL, batch * out);
    add_product(expected, batch, out, in, dense(trial_round_inputs(trial, w->packed.dtype, x), in),
                dense(w->values, in), 1);
    float *const y = trial_poisoned(trial, batch * out);
    EACH_THREAD(trial) loraprof_linear(&trial->context, &w->packed, batch, x, y);
    trial_expect(trial, "linear", y, expected, batch * out);
    return expected;
}

static void check_layer(struct trial *trial, enum loraprof_dtype dtype)
{
    const size_t batch = trial->batch, in = trial->in, out = trial->out;
    const struct trial_weights w = dtype_is_quantised((enum dtype)dtype)
                                       ? trial_blocks(trial, dtype, RANDOM_BYTES)
                                       : trial_weights(trial, dtype);
    const enum loraprof_dtype adapter_dtype = draw_adapter_dtype(trial);
    const struct trial_adapter adapter = trial_adapter_as(trial, adapter_dtype, out, trial->rank);
    const float *const x = trial_floats(trial, batch * in);
    const float *const gains = random_below(&trial->random, 2) ? trial_floats(trial, out) : NULL;
    double *const expected = check_linear(trial, &w, x);
    add_low_rank(expected, batch, dense(x, in), in, dense(adapter.a, in),
                 dense(adapter.b, trial->rank), trial->rank, out, adapter.packed.scale);
    for (size_t i = 0; gains && i < batch * out; i++)
        expected[i] *= (double)gains[i % out];

    float *const y = trial_poisoned(trial, batch * out);
    struct loraprof_low_rank step = {&adapter.packed, adapter_dtype, .batch = batch, .x = x};
    shrink_or_not(trial, &step);
    EACH_THREAD(trial)
    {
        if (step.h || adapter_dtype != LORAPROF_F32)
            loraprof_layer_expand(&trial->context, &w.packed, &step, gains, y);
        else if (gains)
            loraprof_dora(&trial->context, &w.packed, &adapter.packed, gains, batch, x, y);
        else
            loraprof_layer(&trial->context, &w.packed, &adapter.packed, batch, x, y);
    }
    trial_expect(trial, gains ? "dora" : "layer", y, expected, batch * out);
}

/* The lowest and the highest levels, times the largest inputs, must not overflow a narrow sum. */
static void check_extremes(struct trial *trial, enum loraprof_dtype dtype)
{
    for (int i = 0; i < 6; i++) {
        trial_begin(trial, SUPERBLOCK, PANEL, 1, 2);
        trial->dtype = dtype;
        const struct trial_weights w = trial_blocks(trial, dtype, (int[]){0, 0x80, 0xff}[i / 2]);
        float *const x = trial_poisoned(trial, 2 * (size_t)SUPERBLOCK);
        for (size_t k = 0; k < 2 * (size_t)SUPERBLOCK; k++)
            x[k] = i % 2 ? 1 : -1;
        check_linear(trial, &w, x);
        trial_end(trial);
    }
}

static void check_merge(struct trial *trial, enum loraprof_dtype dtype, bool is_dora)
{
    const size_t in = trial->in, out = trial->out, rank = trial->rank;
    const struct trial_weights w = trial_weights(trial, dtype);
    const struct trial_adapter adapter = trial_adapter(trial, out, rank);
    double *const expected = trial_doubles(trial, w.values, out * in);
    add_product(expected, out, in, rank, dense(adapter.b, rank), flipped(adapter.a, in),
                adapter.packed.scale);
    trial->context.scratch = trial_bytes(trial, loraprof_merge_scratch_bytes(in));
    if (is_dora) {
        const float *const magnitudes = trial_floats(trial, out);
        const double *const expected_gains = normalise_rows(trial, expected, magnitudes);
        float *const gains = trial_poisoned(trial, out);
        EACH_THREAD(trial)
        loraprof_dora_gains(&trial->context, &w.packed, &adapter.packed, magnitudes, gains);
        if (in > 2) /* or a norm can cancel to almost nothing */
            trial_expect(trial, "dora_gains", gains, expected_gains, out);
        EACH_THREAD(trial)
        loraprof_dora_merge(&trial->context, &w.packed, &adapter.packed, magnitudes);
    } else {
        EACH_THREAD(trial) loraprof_merge(&trial->context, &w.packed, &adapter.packed);
    }
    if (in > 2 || !is_dora)
        trial_expect_rounded(trial, is_dora ? "dora_merge" : "merge", &w.packed, expected);
}

/* Every instruction set must round to the very same bits. */
static void check_codec(struct trial *trial, enum loraprof_dtype dtype)
{
    enum { FLOATS = LARGEST_BLOCK * PANEL };
    const struct codec *const ours = &family_of(trial->context.settings.isa)->codecs[dtype];
    const struct codec *const portable = &portable_family.codecs[dtype];
    float *const values = trial_floats(trial, FLOATS), *const decoded =
                                                           trial_poisoned(trial, FLOATS);
    for (size_t i = 0; i < FLOATS; i++) /* down to scales that are subnormal in f16, and to zero */
        values[i] *= i % PANEL ? ldexpf(1, 12 - 2 * (int)(i % PANEL)) : 0;
    char *const packed = trial_bytes(trial, FLOATS * sizeof(float));
    portable->encode(values, LARGEST_BLOCK, packed);
    portable->decode(packed, LARGEST_BLOCK, decoded);
    ours->encode(values, LARGEST_BLOCK, packed);
    ours->decode(packed, LARGEST_BLOCK, values);
    for (size_t i = 0; i < FLOATS; i++)
        trial_require(trial, "codec", values[i] == decoded[i]);
}

enum { ADAPTERS = 3 };

static void check_forward(struct trial *trial)
{
    const size_t batch = trial->batch, in = trial->in;
    const float *const x = trial_floats(trial, batch * in);
    struct loraprof_adapter packed[ADAPTERS];
    float *ys[ADAPTERS];
    double *expected[ADAPTERS];
    for (size_t i = 0; i < ADAPTERS; i++) {
        const size_t out = trial->out + 5 * i, rank = i == 1 ? 1 : trial->rank;
        const struct trial_adapter adapter = trial_adapter(trial, out, rank);
        packed[i] = adapter.packed;
        ys[i] = trial_floats(trial, batch * out);
        expected[i] = trial_doubles(trial, ys[i], batch * out);
        add_low_rank(expected[i], batch, dense(x, in), in, dense(adapter.a, in),
                     dense(adapter.b, rank), rank, out, 2 * adapter.packed.scale);
        EACH_THREAD(trial) loraprof_forward(&trial->context, &packed[i], batch, x, ys[i]);
    }
    trial->context.scratch =
        trial_bytes(trial, loraprof_scratch_bytes(&trial->context.settings, 2 * trial->rank + 1));
    EACH_THREAD(trial) loraprof_forward_multi(&trial->context, packed, ADAPTERS, batch, x, ys);
    for (size_t i = 0; i < ADAPTERS; i++)
        trial_expect(trial, "forward, then multi", ys[i], expected[i], batch * packed[i].out);
}

static void check_mixed(struct trial *trial)
{
    const size_t batch = trial->batch, in = trial->in, out = trial->out;
    const float *const x = trial_floats(trial, batch * in);
    float *const y = trial_floats(trial, batch * out);
    double *const expected = trial_doubles(trial, y, batch * out);
    uint32_t *const choices = trial_bytes(trial, batch * sizeof *choices);
    const enum loraprof_dtype dtype = draw_adapter_dtype(trial);
    const bool is_mixed = random_below(&trial->random, 3);
    struct trial_adapter adapters[ADAPTERS];
    struct loraprof_adapter packed[ADAPTERS];
    for (size_t i = 0; i < ADAPTERS; i++) {
        adapters[i] = trial_adapter_as(trial, dtype, out, i == 1 ? 1 : trial->rank);
        packed[i] = adapters[i].packed;
    }
    for (size_t row = 0; row < batch; row++) {
        choices[row] = (uint32_t)random_below(&trial->random, is_mixed ? ADAPTERS : 1);
        const struct trial_adapter *const chosen = &adapters[choices[row]];
        add_low_rank(expected + row * out, 1, dense(x + row * in, in), in, dense(chosen->a, in),
                     dense(chosen->b, chosen->packed.rank), chosen->packed.rank, out,
                     chosen->packed.scale);
    }
    struct loraprof_low_rank step = {packed, dtype, is_mixed ? choices : NULL, batch, .x = x};
    shrink_or_not(trial, &step);
    EACH_THREAD(trial)
    {
        if (step.h || dtype != LORAPROF_F32)
            loraprof_expand(&trial->context, &step, y);
        else
            loraprof_forward_mixed(&trial->context, packed, choices, batch, x, y);
    }
    trial_expect(trial, "mixed", y, expected, batch * out);
}

static void check_backward(struct trial *trial, bool with_dx)
{
    const size_t batch = trial->batch, in = trial->in, out = trial->out, rank = trial->rank;
    const struct trial_adapter adapter = trial_adapter(trial, out, rank);
    const struct trial_adapter gradients = trial_adapter(trial, out, rank);
    float *const dx = trial_floats(trial, batch * in);
    const struct loraprof_backward step = {gradients.packed.packed,
                                           0.8f,
                                           batch,
                                           trial_floats(trial, batch * in),
                                           trial_floats(trial, batch * out),
                                           with_dx ? dx : NULL};
    const float scale = adapter.packed.scale;
    double *const da = trial_doubles(trial, gradients.a, rank * in);
    double *const db = trial_doubles(trial, gradients.b, out * rank);
    double *const expected_dx = trial_doubles(trial, dx, batch * in);
    add_low_rank(da, rank, flipped(adapter.b, rank), out, dense(step.dy, out), flipped(step.x, in),
                 batch, in, step.reward * scale);
    add_low_rank(db, out, flipped(step.dy, out), batch, flipped(step.x, in), dense(adapter.a, in),
                 in, rank, step.reward * scale);
    add_low_rank(expected_dx, batch, dense(step.dy, out), out, flipped(adapter.b, rank),
                 flipped(adapter.a, in), rank, in, with_dx ? scale : 0);

    if (random_below(&trial->random, 2)) {
        EACH_THREAD(trial) loraprof_backward(&trial->context, &adapter.packed, &step);
    } else {
        float *const h = trial_poisoned(trial, 2 * batch * rank);
        EACH_THREAD(trial) loraprof_backward_shrink(&trial->context, &adapter.packed, &step, h);
        EACH_THREAD(trial) loraprof_backward_expand(&trial->context, &adapter.packed, &step, h);
    }
    loraprof_adapter_unpack(&gradients.packed, gradients.a, gradients.b);
    trial_expect(trial, "dA", gradients.a, da, rank * in);
    trial_expect(trial, "dB", gradients.b, db, out * rank);
    trial_expect(trial, "dx", dx, expected_dx, batch * in);

    /* Updates run over the padding too, so it must still be zero. */
    const size_t bytes = loraprof_adapter_bytes(&adapter.packed);
    loraprof_adapter_pack(&adapter.packed, dense(gradients.a, in), dense(gradients.b, rank));
    for (size_t i = 0; i < bytes / sizeof(float); i++)
        trial_require(trial, "padding", step.gradients[i] == ((float *)adapter.packed.packed)[i]);
}

static void check_updates(struct trial *trial, bool is_ewc)
{
    const size_t count = trial->in;
    const struct loraprof_update update = {
        count, trial_floats(trial, count), trial_floats(trial, count), 0.5f,
        3,     trial_floats(trial, count), trial_floats(trial, count), 0.25f,
        0.75f};
    double *const fisher = trial_doubles(trial, NULL, count);
    double *const weights = trial_doubles(trial, update.weights, count);
    for (size_t i = 0; i < count; i++) {
        const double gradient = (double)update.gradients[i];
        update.fisher[i] = fabsf(update.fisher[i]);
        fisher[i] = 0.75 * (double)update.fisher[i] + 0.25 * gradient * gradient;
        weights[i] -= 0.5 * (gradient / 3 +
                             is_ewc * 0.25 * fisher[i] * (weights[i] - (double)update.anchors[i]));
    }
    EACH_THREAD(trial) loraprof_fisher(&trial->context, &update);
    trial_expect(trial, "fisher", update.fisher, fisher, count);
    EACH_THREAD(trial)(is_ewc ? loraprof_ewc : loraprof_apply)(&trial->context, &update);
    trial_expect(trial, is_ewc ? "ewc" : "apply", update.weights, weights, count);
    for (size_t i = 0; i < count; i++)
        trial_require(trial, "cleared gradients", update.gradients[i] == 0);
}

static void check_shape(struct trial *trial, size_t in, size_t out, size_t rank, size_t batch)
{
    enum {
        MERGES = LORAPROF_DTYPE_COUNT,
        FORWARD = MERGES + 2,
        MIXED,
        BACKWARD,
        WITH_DX,
        UPDATES,
        PARTS
    };
    const bool option = random_below(&trial->random, 2);
    for (unsigned part = 0; part < PARTS; part++) {
        trial_begin(trial, in, out, rank, batch);
        trial->dtype = part < MERGES    ? part
                       : part == MERGES ? (enum loraprof_dtype)random_below(&trial->random, MERGES)
                                        : LORAPROF_F32;
        if (part < MERGES)
            check_layer(trial, trial->dtype);
        else if (part < FORWARD)
            check_merge(trial, trial->dtype, option);
        else if (part == FORWARD)
            check_forward(trial);
        else if (part == MIXED)
            check_mixed(trial);
        else if (part < UPDATES)
            check_backward(trial, part == WITH_DX);
        else
            check_updates(trial, option);
        trial_end(trial);
    }
}

static void check_settings(struct trial *trial)
{
    struct random *const random = &trial->random;
    for (enum loraprof_dtype dtype = LORAPROF_BF16; dtype < LORAPROF_DTYPE_COUNT; dtype++) {
        trial_begin(trial, 1, 1, 1, 1);
        trial->dtype = dtype;
        check_codec(trial, dtype);
        trial_end(trial);
        if (dtype_is_quantised((enum dtype)dtype))
            check_extremes(trial, dtype);
    }
    /* Each height and width of a tile, with and without a narrower last panel. */
    for (size_t batch = 1; batch <= TILE_MAX_ROWS + 1; batch++)
        for (size_t panels = 0; panels <= TILE_MAX_PANELS + 1; panels++)
            for (size_t edge = panels == 0; edge < 2; edge++)
                check_shape(trial, 1 + random_below(random, random_below(random, 4) ? 70 : 600),
                            panels * PANEL + edge * (1 + random_below(random, PANEL - 1)),
                            1 + (batch + 2 * panels + edge) % (TILE_MAX_ROWS + 1), batch);
    /* The same for batches large enough that each tile adds the adapter. */
    for (size_t i = 0; i < 2 * (size_t)TILE_MAX_ROWS; i++)
        check_shape(trial, 1 + random_below(random, 70),
                    (1 + i / 2 % (TILE_MAX_PANELS + 1)) * PANEL - i % 2 * 3, 1 + i % 5,
                    family_of(trial->settings.isa)->blocking.swept_rows + 1 + i);
    for (size_t size = 1; size <= 2 * BLOCK + 1; size++)
        check_shape(trial, size, 1 + size % (PANEL + 1), 1 + size % 7, 1 + size / 7 % 5);
    /* Past each kind of block. */
    check_shape(trial, 1, 1, 1, 1);
    for (size_t i = 0; i < 6; i++) { /* one row through a small adapter */
        check_shape(trial, 70 + i, (1 + i / 2) * PANEL, 1 + i % 2, 1);
        check_shape(trial, (3 - i / 2) * PANEL, (2 + i / 2) * PANEL, 1 + i % 2, 1);
    }
    check_shape(trial, 2400, 21, 7, 7);
    check_shape(trial, 21, 1100, 17, 8);
    check_shape(trial, 600, 35, 130, 3);
    check_shape(trial, 20, 650, 130, 9);
    check_shape(trial, 20, 1024, 3, 1);
    check_shape(trial, 9, 17, 2, 1100);
    /* Strips through the ranks of a gradient: in streams, and on a copy of many rows. */
    check_shape(trial, 40, 150, 11, 2);
    check_shape(trial, 150, 120, 35, 9);
}

int main(int argc, char **argv)
{
    const uint64_t seed = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    struct trial trial = {.random = {seed}};
    for (enum loraprof_isa isa = 0; isa < LORAPROF_ISA_COUNT; isa++) {
        const struct dense_family *checked = NULL;
        for (int dot = 0; dot < 2 && loraprof_isa_supported(isa); dot++) {
            trial.settings = loraprof_default_settings(isa);
            trial.settings.integer_dot = dot;
            if (checked == family_for_weights(&trial.settings, LORAPROF_Q8_0))
                continue;
            checked = family_for_weights(&trial.settings, LORAPROF_Q8_0);
            for (trial.varies_settings = 0; trial.varies_settings < 2; trial.varies_settings++) {
                check_settings(&trial);
                check_pointwise(&trial);
            }
            printf("checked %s, with blocks on %s\n", loraprof_isa_name(isa), checked->name);
        }
    }
    printf("seed %llu: %u comparisons, %u wrong\n", (unsigned long long)seed, trial.comparisons,
           trial.failures);
    return trial.failures > 0;
}
