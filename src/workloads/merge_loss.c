#include "workloads/merge_loss.h"

#include "base/sizes.h"
#include "base/text.h"
#include "model/read/model_source.h"
#include "model/read/tensor_values.h"
#include "model/read/weight_file.h"

struct loss_run {
    const struct problem *problem;
    const struct real_module *real;
    struct merge_loss *loss;
    struct merge_trial trial;
    struct adapter adapter;
    struct weight_file *base; /* or NULL */
};

static bool measure_random(struct loss_run *run, struct error *error)
{
    const struct problem *const problem = run->problem;
    const double size = problem->details.adapter_size;
    struct random random = {problem_seed(problem, OPERAND_A)};
    struct module_update update;
    if (!module_update_allocate(&update, size_min(problem->in, TRIAL_INPUTS),
                                size_min(problem->out, TRIAL_OUTPUTS), problem->rank, error))
        return false;
    random_fill(&random, update.a, update.rank * update.in, 1);
    random_fill(&random, update.b, update.out * update.rank, 1);
    module_update_pack(&update);
    const bool is_sampled = merge_trial_sample(&run->trial, &update, NULL, TRIAL_OUTPUTS,
                                               size > 0 ? size : ASSUMED_ADAPTER_SIZE, error);
    module_update_free(&update);
    if (is_sampled)
        run->loss->worst = merge_trial_run(&run->trial, problem->dtype);
    run->loss->is_size_assumed = true;
    return is_sampled;
}

/* Random weights stand in where the base's cannot be read. */
static bool sample_pair(struct loss_run *run, const struct adapter_module *pair, size_t outputs,
                        bool *is_real, struct error *error)
{
    const char *const path = run->adapter.file.text;
    struct module_update update;
    struct matrix_layout layout;
    struct matrix_reader reader = {.streams = {NULL}};
    if (!module_update_read(path, pair, &update, error))
        return false;
    *is_real = run->base && weight_file_find(run->base, pair, &layout, error) == LOOKUP_FOUND &&
               weight_file_row_order(run->base, run->adapter.gguf_architecture, pair, &update.order,
                                     error);
    if (!*is_real)
        update.order.kind = ROWS_IN_ORDER;
    const bool is_sampled =
        (module_update_is_finite(&update) || tensor_values_refuse_not_finite(path, pair, error)) &&
        (!*is_real || matrix_reader_open(&reader, &layout, error)) &&
        merge_trial_sample(&run->trial, &update, *is_real ? &reader : NULL, outputs,
                           run->problem->details.adapter_size, error);
    matrix_reader_close(&reader);
    module_update_free(&update);
    return is_sampled;
}

/* A module whose update is zero has nothing to lose, and is passed over. */
static bool measure_pair(struct loss_run *run, const struct adapter_module *pair, size_t outputs,
                         struct error *error)
{
    struct merge_loss *const loss = run->loss;
    bool is_real;
    if (!sample_pair(run, pair, outputs, &is_real, error))
        return false;
    const struct merge_outcome outcome = merge_trial_run(&run->trial, run->problem->dtype);
    if (isnan(outcome.survival))
        return true;
    const struct merge_outcome earlier = loss->worst;
    if (loss->modules++ == 0 || outcome.survival < earlier.survival) {
        loss->worst = outcome;
        adapter_pair_name(pair, loss->worst_module, sizeof loss->worst_module);
    }
    loss->worst.kl = fmax(earlier.kl, outcome.kl);
    loss->worst.survival_merge_first =
        fmin(earlier.survival_merge_first, outcome.survival_merge_first);
    loss->lossy_modules += outcome.survival < LEAST_SURVIVAL;
    loss->real_modules += is_real;
    loss->is_scale_assumed |= pair->is_scale_assumed;
    loss->omits_dora |= pair->is_dora && !(is_real && adapter_module_has_magnitudes(pair));
    return true;
}

static void keep_pairs_in_scope(struct loss_run *run)
{
    const struct adapter_module *const own = &run->real->module;
    struct adapter *const adapter = &run->adapter;
    size_t kept = 0;
    for (size_t i = 0; i < adapter->pair_count; i++) {
        const struct adapter_module *const pair = &adapter->pairs[i];
        if (run->loss->is_whole_adapter ||
            (pair->in == own->in && pair->out == own->out && pair->rank == own->rank))
            adapter->pairs[kept++] = *pair;
    }
    adapter->pair_count = kept;
}

static bool measure_file(struct loss_run *run, struct error *error)
{
    const struct real_module *const real = run->real;
    const struct model_words words = {real->base.text, real->file.text, .alpha = real->alpha,
                                      .rslora = real->rslora && real->alpha > 0};
    struct model model;
    if (!model_source_load(&words, &model, &run->adapter, error))
        return false;
    run->base = *real->base.text ? weight_file_open(real->base.text, error) : NULL;
    run->loss->is_size_assumed = run->problem->details.adapter_size > 0;
    keep_pairs_in_scope(run);
    const size_t outputs = merge_trial_outputs(&run->adapter);
    bool ok = run->base || !*real->base.text;
    for (size_t i = 0; ok && i < run->adapter.pair_count; i++)
        ok = measure_pair(run, &run->adapter.pairs[i], outputs, error);
    weight_file_close(run->base);
    adapter_free(&run->adapter);
    return ok;
}

bool merge_loss_measure(const struct problem *problem, const struct real_module *real,
                        enum loss_scope scope, struct merge_loss *loss, struct error *error)
{
    *loss = UNKNOWN_MERGE_LOSS;
    loss->cannot_merge = real->cannot_merge;
    loss->is_whole_adapter = scope == LOSS_OF_ADAPTER;
    const bool may_be_random = !real->is_named || problem->details.adapter_size > 0;
    if (scope == LOSS_NOT_WANTED || problem->dtype == DTYPE_F32 || real->cannot_merge ||
        !(real->has_tensors || may_be_random))
        return true;
    struct loss_run run = {problem, real, .loss = loss};
    const bool is_measured =
        merge_trial_open(&run.trial, problem_seed(problem, OPERAND_W), error) &&
        (real->has_tensors ? measure_file : measure_random)(&run, error);
    merge_trial_close(&run.trial);
    return is_measured;
}
