/* What a user asks of `load`, and the loads that follow from it. */
#ifndef FEATURES_LOAD_LOAD_PLAN_H
#define FEATURES_LOAD_LOAD_PLAN_H

#include "engine/plan.h"
#include "features/load/load_spec.h"
#include "model/adapter.h"

/* A count of 0, or an axis with no values, takes its default. */
struct load_choices {
    struct axis concurrency, page_tokens;
    struct request_group requests, long_requests;
    double rate;
    bool fixed_lengths;
    size_t chunk_tokens, kv_tokens;
    bool convoy, quality;
    bool rank_given; /* and so overrides the adapter's */
};

void load_choices_free(struct load_choices *choices);

/* It borrows all four. `cases` gives the types, threads, ranks, adapters, seed, skew and limits. */
struct load_plan {
    const struct load_choices *choices;
    const struct plan *cases;
    const struct model *model;
    const struct adapter *adapter; /* with no modules, all seven projections are adapted */
};

/* Call it first. Memory is checked apart, load by load. */
bool load_plan_check(const struct load_plan *plan, struct error *error);

size_t load_plan_count(const struct load_plan *plan);
void load_plan_spec(const struct load_plan *plan, size_t index, struct load_spec *spec);

#endif
