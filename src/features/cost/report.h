/* A model's measured layers, added up. NaN stands for what is not measured yet. */
#ifndef FEATURES_COST_REPORT_H
#define FEATURES_COST_REPORT_H

#include "features/cost/cost.h"
#include "report/budget.h"

#define USUAL_OVERHEAD_LIMIT 0.05

/* Of one line or of all, on one side, for one step. Shares are of the time without the adapter. */
struct step_cost {
    double base_ns, adapted_ns;
    struct estimate overhead;
    struct estimate paired_overhead; /* from the pairs alone, however noisy */
    bool is_estimate;                /* some adapter's time is that of it running alone */
    double arithmetic;               /* the adapter's multiplications, over the base weights' */
    double reading; /* what it would add at the base weights' own pace: by bytes where those bind */
};

struct step_cost model_line_cost(const struct model_cost *cost, size_t group,
                                 const struct cost_line *line, enum side side);

struct model_report {
    struct cost_group group;
    size_t rank; /* that every adapted line has, or 0 */
    struct step_cost totals[SIDE_COUNT];
    double parameters, base_bytes; /* of the layers that are timed */
    double adapter_bytes;          /* all of it, as stored; in f32 where there are no tensors */
    double untimed_bytes;          /* the part of that which `parameters` leaves out */
    const char *adapter_type;      /* as "f16" */
    struct estimate merge_ns;
    double pack_ns;
    struct estimate break_even_tokens;
    struct merge_loss loss;
    enum merge_way way;
    double overhead_limit;
    double largest_rank; /* an estimate, for every module alike; under 1 if none fits */
    bool is_whole_model; /* otherwise only the adapted layers are in it */
    struct provenance provenance;
};

/* `budgets` gives the limit on overhead, if it has one. */
struct model_report model_report(const struct model_cost *cost, size_t group,
                                 const struct budgets *budgets);

/* On our kernels. `checks` holds MAX_CHECKS. */
size_t model_report_check(const struct model_report *report, const struct budgets *budgets,
                          struct check *checks);

#endif
