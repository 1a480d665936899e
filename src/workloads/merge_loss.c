#include "workloads/merge_loss.h"

#include <stdlib.h>

#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"

/* The more modules there are, the fewer rows of each are sampled, to stay near this many weights.
 */
#define ALL_SAMPLED_WEIGHTS (16 * MIB)

enum { FEWEST_OUTPUTS = 16 };

struct loss_run {
    const struct problem *problem;
    const struct real_module *real;
    struct merge_loss *loss;
    struct merge_trial trial;
    size_t outputs;
    float *factors; /* room for the largest module's A, then its B */
};

static struct module_update update_of(const struct loss_run *run,
                                      const struct adapter_module *module, double scale)
{
    return (struct module_update){
        module->in,
        module->out,
        module->rank,
        {row_major(run->factors, module->in),
         row_major(run->factors + module->rank * module->in, module->rank), scale}};
}

static bool open_run(struct loss_run *run, size_t most_rank, size_t most_parameters,
                     struct error *error)
{
    run->factors = error_calloc(most_parameters * sizeof(float), error);
    return run->factors && merge_trial_open(&run->trial, run->problem->dtype, most_rank,
                                            problem_seed(run->problem, OPERAND_W), error);
}

static bool measure_random(struct loss_run *run, struct error *error)
{
    const struct problem *const problem = run->problem;
    const struct adapter_module shape = {.in = size_min(problem->in, TRIAL_INPUTS),
                                         .out = size_min(problem->out, TRIAL_OUTPUTS),
                                         .rank = problem->rank};
    const size_t parameters = shape.rank * (shape.in + shape.out);
    const double size = problem->details.adapter_size;
    if (!open_run(run, shape.rank, parameters, error))
        return false;
    random_fill(&(struct random){problem_seed(problem, OPERAND_A)}, run->factors, parameters, 1);
    run->loss->worst = merge_trial_run(&run->trial, update_of(run, &shape, 1), TRIAL_OUTPUTS,
                                       size > 0 ? size : ASSUMED_ADAPTER_SIZE);
    run->loss->is_size_assumed = true;
    return true;
}

/* A module whose update is zero has nothing to lose, and is passed over. */
static bool measure_pair(struct loss_run *run, const struct adapter_module *pair,
                         struct error *error)
{
    const struct real_module *const real = run->real;
    struct merge_loss *const loss = run->loss;
    if (!real->reader->read_factors(real->file.text, pair, run->factors,
                                    run->factors + pair->rank * pair->in, error))
        return false;
    const double scale =
        real->alpha > 0 ? adapter_scale(real->alpha, pair->rank, real->rslora) : pair->scale;
    const struct merge_outcome outcome = merge_trial_run(
        &run->trial, update_of(run, pair, scale), run->outputs, run->problem->details.adapter_size);
    if (isnan(outcome.survival))
        return true;
    const struct merge_outcome earlier = loss->worst;
    if (loss->modules++ == 0 || outcome.survival < earlier.survival) {
        loss->worst = outcome;
        text_copy(loss->worst_module, sizeof loss->worst_module, pair->module);
    }
    loss->worst.kl = fmax(earlier.kl, outcome.kl);
    loss->worst.survival_merge_first =
        fmin(earlier.survival_merge_first, outcome.survival_merge_first);
    loss->lossy_modules += outcome.survival < LEAST_SURVIVAL;
    loss->is_scale_assumed |= pair->is_scale_assumed && !(real->alpha > 0);
    loss->has_dora |= pair->is_dora;
    return true;
}

static bool is_in_scope(const struct loss_run *run, const struct adapter_module *pair)
{
    const struct adapter_module *const own = &run->real->module;
    return run->loss->is_whole_adapter ||
           (pair->in == own->in && pair->out == own->out && pair->rank == own->rank);
}

static bool measure_pairs(struct loss_run *run, const struct adapter *adapter, struct error *error)
{
    const struct adapter_module *const pairs = adapter->pairs, *const end =
                                                                   pairs + adapter->pair_count;
    size_t columns = 1, most_rank = 1, most_parameters = 1;
    for (const struct adapter_module *pair = pairs; pair < end; pair++) {
        if (!is_in_scope(run, pair))
            continue;
        columns += size_min(pair->in, TRIAL_INPUTS);
        most_rank = size_max(most_rank, pair->rank);
        most_parameters = size_max(most_parameters, pair->rank * (pair->in + pair->out));
    }
    run->outputs = size_min(TRIAL_OUTPUTS, size_max(FEWEST_OUTPUTS, ALL_SAMPLED_WEIGHTS / columns));
    bool is_measured = open_run(run, most_rank, most_parameters, error);
    for (const struct adapter_module *pair = pairs; is_measured && pair < end; pair++)
        is_measured = !is_in_scope(run, pair) || measure_pair(run, pair, error);
    return is_measured;
}

static bool measure_file(struct loss_run *run, struct error *error)
{
    struct adapter adapter;
    if (!run->real->reader->list_pairs(run->real->file.text, &adapter, error))
        return false;
    run->loss->is_size_assumed = run->problem->details.adapter_size > 0;
    const bool is_measured = measure_pairs(run, &adapter, error);
    adapter_free(&adapter);
    return is_measured;
}

bool merge_loss_measure(const struct problem *problem, const struct real_module *real,
                        enum loss_scope scope, struct merge_loss *loss, struct error *error)
{
    *loss = UNKNOWN_MERGE_LOSS;
    loss->cannot_merge = real->cannot_merge;
    loss->is_whole_adapter = scope == LOSS_OF_ADAPTER;
    const bool may_be_random = !real->is_named || problem->details.adapter_size > 0;
    if (scope == LOSS_NOT_WANTED || problem->dtype == DTYPE_F32 || real->cannot_merge ||
        !(real->reader || may_be_random))
        return true;
    struct loss_run run = {problem, real, .loss = loss};
    const bool is_measured = real->reader ? measure_file(&run, error) : measure_random(&run, error);
    merge_trial_close(&run.trial);
    free(run.factors);
    return is_measured;
}
