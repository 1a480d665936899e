/* What the live screen and the table both say of a case. */
#ifndef REPORT_REMARKS_H
#define REPORT_REMARKS_H

#include "base/units.h"
#include "engine/plan.h"
#include "engine/result.h"

/* The row to show first: the fused variant, or else the first that faces the baseline. */
static inline size_t primary_row(const struct case_result *result)
{
    for (size_t row = 0; row < result->row_count; row++)
        if (result->variants[row].variant.unfused)
            return row;
    return result->row_count > 1;
}

/* Whole sentences in ASCII, or empty where there is nothing to say. */
struct remark {
    char text[384];
};

/* The adapters' parameters, and the memory of weights, gradients and EWC state. */
struct remark remark_on_sizes(const struct case_result *result);

/* Which rows ran in f32 instead of the case's type, and the error that this type costs. */
struct remark remark_on_rounding(const struct case_result *result);

enum caveat {
    CAVEAT_GROUPED_CALLS,
    CAVEAT_NO_P99,
    CAVEAT_UNSETTLED,
    CAVEAT_SHARED_CACHE,
    CAVEAT_COUNT
};

/* What limits the figures in a case's table. */
struct remark remark_on_caveat(const struct case_result *result, enum caveat caveat);

/* What a reader must know of how a figure came about. Zeroed means nothing. */
struct provenance {
    bool is_tuned, has_real_adapter;
    bool lacks_gains; /* the adapter is DoRA's, and the workload is not */
    unsigned disturbances;
};

struct provenance provenance_of(const struct case_result *result);
void provenance_add(struct provenance *sum, struct provenance more);

/* All but the disturbances. */
struct remark remark_on_provenance(struct provenance provenance);

static inline struct remark remark_on_origins(const struct case_result *result)
{
    return remark_on_provenance(provenance_of(result));
}

/* What spoiled the case, whether it is a second try, and its pauses to cool. */
struct remark remark_on_disturbance(const struct case_result *result);

/* As "heat, other tasks". It is no sentence. */
struct remark remark_on_causes(unsigned disturbances);

/* While a case cools, as "cooling from 83 C to 70, 00:42 at most". It is no sentence. */
struct remark remark_on_cooling(const struct case_result *result);

/* As " 87% RAM": the share of the limit that binds, and its name. "-" if unknown. */
struct quantity remark_on_roof(const struct roof *roof);

/*
 * False for merged weights: they run the bare kernel on another copy of W, so their overhead
 * shows where the two copies lie in memory.
 */
static inline bool overhead_is_meaningful(const struct variant_result *row)
{
    return row->variant.base && (row->samples == 0 || row->facts.parameters > 0);
}

/* True if a row runs on the BLAS library. Otherwise its version and faults have no bearing. */
bool case_uses_blas(const struct case_result *result);
bool plan_uses_blas(const struct plan *plan);

#endif
