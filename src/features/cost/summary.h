/* A model's measured layers, added up. NaN stands for what is not measured yet. */
#ifndef FEATURES_COST_SUMMARY_H
#define FEATURES_COST_SUMMARY_H

#include "features/cost/cost.h"
#include "report/budget.h"

/* One provider's time for a step, on one line or on all. Overheads are shares of `base_ns`. */
struct step_cost {
    double base_ns, adapted_ns;
    struct estimate base; /* `base_ns` with its interval from the rounds */
    struct estimate overhead;
    struct estimate paired_overhead; /* from the pairs alone, however noisy */
    bool is_estimate;                /* some adapter's time is that of it running alone */
    double arithmetic;               /* the adapter's multiplications, over the base weights' */
    double expected; /* the overhead at W's own speed: by arithmetic, or by bytes if memory-bound */
};

struct step_cost model_line_cost(const struct model_cost *cost, size_t group,
                                 const struct cost_line *line, size_t provider);

struct cost_summary {
    struct cost_group group;
    size_t rank; /* that every adapted line has, or 0 */
    const struct model_cost *cost;
    size_t provider;                        /* that the advice and the checks are for */
    struct step_cost totals[MAX_PROVIDERS]; /* by provider */
    double parameters, base_bytes;          /* of the layers that are timed */
    double adapter_bytes;                   /* all of it, in the group's type */
    double untimed_bytes;                   /* the part of that which `parameters` leaves out */
    struct estimate merge_ns;
    double pack_ns;
    struct estimate break_even_tokens;
    struct merge_loss loss;
    enum merge_way way;
    bool lacks_merge; /* an adapted layer has a type that we cannot merge into */
    double overhead_limit;
    double largest_rank; /* an estimate, for every module alike; under 1 if none fits */
    double probed_overheads[PROBED_RANKS]; /* on a runtime */
    bool is_whole_model;                   /* otherwise only the adapted layers are in it */
    struct provenance provenance;
};

/* `budgets` gives the limit on overhead, if it has one. */
struct cost_summary cost_summarise_on(const struct model_cost *cost, size_t group, size_t provider,
                                      const struct budgets *budgets);

static inline struct cost_summary cost_summarise(const struct model_cost *cost, size_t group,
                                                 const struct budgets *budgets)
{
    return cost_summarise_on(cost, group, cost->leading, budgets);
}

/* For the whole batch, if the linear layers were all that a step took. NaN without a model. */
double cost_summary_tokens_per_s(const struct cost_summary *summary, double step_ns);

/* `checks` holds MAX_CHECKS. */
size_t cost_summary_check(const struct cost_summary *summary, const struct budgets *budgets,
                          struct check *checks);

#endif
