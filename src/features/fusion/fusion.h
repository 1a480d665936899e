/* Whether to fuse an operation: predicted from the history, then measured and added to it. */
#ifndef FEATURES_FUSION_FUSION_H
#define FEATURES_FUSION_FUSION_H

#include "engine/plan.h"
#include "features/fusion/decision.h"
#include "features/fusion/history.h"
#include "report/remarks.h"

struct fusion_rules {
    double threshold; /* for every operation; NaN for each one's own */
    double learning_rate;
    uint64_t calls; /* per adapter */
    enum loraprof_isa isa_cap;
};

struct fusion {
    const struct workload *workload;
    struct problem problem;
    double size; /* elements of the output */
    struct prediction prediction;
    double threshold;
    unsigned passes_saved; /* over whole arrays of activations */

    struct estimate benefit; /* unknown until it is measured */
    enum choice choice;
    char reason[320]; /* a sentence or two */

    struct fusion_key key; /* of its records in the history */
    struct provenance provenance;
    bool weighs_merging;
    struct decision decision; /* if weighs_merging */
};

bool fusion_applies(const struct workload *workload);
bool fusion_weighs_merging(const struct workload *workload);

/* Fails on a workload that has nothing to fuse. */
bool fusion_check(const struct plan *plan, struct error *error);

/* One of the plan's cases, with just the variants that a decision takes. */
void fusion_case(const struct plan *plan, size_t index, struct case_spec *spec);

/* The benefit that fusing must exceed, unless --threshold sets another. */
double fusion_threshold(const struct workload *workload, const struct problem *problem);

/* From the history alone. Without a matching record, the choice is undecided. */
struct fusion fusion_predict(const struct workload *workload, const struct problem *problem,
                             const struct fusion_rules *rules,
                             const struct fusion_history *history);

/* Replaces the predicted choice by the measured one. The case may still be running. */
void fusion_judge(struct fusion *fusion, const struct case_result *result,
                  const struct fusion_rules *rules);

/* Whether fusing pays, for a workload that has no merge decision. */
struct remark remark_on_fusing(const struct case_result *result);

/* Set the first five members. `last` is the newest finished case's. */
struct fusion_run {
    const struct plan *plan;
    struct fusion_rules rules;
    struct fusion_history *history;
    void (*store)(void *context, const struct fusion_record *record); /* or NULL */
    void *context;
    struct fusion last;
};

/* Use a single worker, so that each case is predicted before its own record is added. */
struct case_source fusion_run_cases(struct fusion_run *run);

#endif
