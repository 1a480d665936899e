/* The options of `load`, and the list of loads that they give. */
#ifndef FEATURES_LOAD_LOAD_PLAN_H
#define FEATURES_LOAD_LOAD_PLAN_H

#include "engine/plan.h"
#include "features/load/checks.h"
#include "model/read/model_source.h"

/* A count of 0, or an axis with no values, takes its default. */
struct load_choices {
    struct axis concurrency, page_tokens;
    struct request_group requests, long_requests;
    double rate;
    bool fixed_lengths;
    size_t chunk_tokens, kv_tokens;
    bool convoy, quality;
    bool rank_given; /* --rank then overrides the adapter's ranks */

    /* With --url. */
    struct url url;
    const char *served_model, *served_adapters; /* or NULL */
    int64_t timeout_ns;
    bool watches, dtype_given;
};

void load_choices_free(struct load_choices *choices);

/* It borrows all. `cases` gives the types, threads, ranks, adapters, seed, skew and limits. */
struct load_plan {
    const struct load_choices *choices;
    const struct plan *cases;
    const struct model *model;
    const struct adapter *adapter; /* with no modules, all seven projections are adapted */
    const struct model_words *words;
};

/* Call it first. Memory is checked later, for each load. */
bool load_plan_check(const struct load_plan *plan, struct error *error);

size_t load_plan_count(const struct load_plan *plan);
void load_plan_spec(const struct load_plan *plan, size_t index, struct load_spec *spec);

/*
 * A load cannot grow as it runs. If load `index` left an overhead too near its budget to judge, and
 * --requests is not given, this gives a longer load to run in its place and returns true.
 */
bool load_plan_retry(const struct load_plan *plan, size_t index, const struct budgets *budgets,
                     const struct load_result *result, struct load_spec *longer);

#endif
