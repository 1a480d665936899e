/* Ranks against sets of targets: what each choice costs to serve and to train, and which fit. */
#ifndef FEATURES_CHOOSE_CHOOSE_H
#define FEATURES_CHOOSE_CHOOSE_H

#include "features/choose/serving_memory.h"
#include "features/choose/target_sets.h"
#include "features/cost/summary.h"
#include "features/train/timings.h"

#define CHOSEN_RANKS "4..128" /* unless --rank gives others */
enum { MAX_CHOSEN_RANKS = 16 };

/* All of it is borrowed. The adapter has every layer that any set has. */
struct choose_request {
    const struct plan *plan;
    const struct model *model;
    const struct adapter *adapter;
    const char *own_targets; /* in place of the usual sets, or NULL */
    const struct budgets *budgets;
    const struct training_options *training;
};

/* NaN stands for what is not measured yet, or was not asked for. */
struct adapter_choice {
    const struct target_set *set;
    size_t rank;
    double parameters, file_bytes;
    struct step_cost serving; /* only its times, `overhead` and `is_estimate` */
    double step_ns, peak_bytes;
    double served_adapters;
    enum grade grade; /* by the budgets and the memory together */
    bool is_largest;  /* of its set's choices that pass */
};

/* It must stay where it is while it is open. */
struct chooser {
    struct choose_request request;
    struct budgets budgets; /* the request's; or with no limit at all, the usual one on overhead */
    struct target_sets sets;
    struct train_step steps[MAX_TARGET_SETS]; /* if it trains */
    struct serving_memory memory;
    struct model_cost cost; /* a group for each rank */
    struct train_timings timings;

    size_t count;
    struct adapter_choice
        choices[MAX_TARGET_SETS * MAX_CHOSEN_RANKS]; /* by set, then as the ranks are listed */
    bool is_measured;
};

/* The memory figures are then there. Free it even after a failure. */
bool chooser_open(struct chooser *chooser, struct choose_request request, struct error *error);
void chooser_free(struct chooser *chooser);

/* For one worker. Each result updates the choices. */
struct case_source chooser_cases(struct chooser *chooser);

/* The marked choice with the most parameters, or NULL. */
const struct adapter_choice *chooser_best(const struct chooser *chooser);

/* Only if it trains. */
struct train_step chooser_step(const struct chooser *chooser, const struct adapter_choice *choice);

/* Against `budgets`. `checks` holds MAX_CHECKS. */
size_t chooser_check(const struct chooser *chooser, const struct adapter_choice *choice,
                     struct check *checks);

/* Of the first case that failed, or empty. */
const struct error *chooser_error(const struct chooser *chooser);

#endif
