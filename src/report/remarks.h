/* Sentences about a case, shared by the live screen and the printed report. */
#ifndef REPORT_REMARKS_H
#define REPORT_REMARKS_H

#include "engine/plan.h"
#include "engine/result.h"
#include "report/wording.h"
#include "workloads/catalog.h"

/* The row to show first: the fused variant, or else the first row after the baseline. */
static inline size_t primary_row(const struct case_result *result)
{
    for (size_t row = 0; row < result->row_count; row++)
        if (result->variants[row].variant.unfused)
            return row;
    return result->row_count > 1;
}

/* The adapters' parameters, and the memory of weights, gradients and EWC state. */
struct remark remark_on_sizes(const struct case_result *result);

/* Which rows ran in f32 instead of the case's type, and the rounding error of that type. */
struct remark remark_on_rounding(const struct case_result *result);

/* How a figure was obtained, where that changes its meaning. Zeroed means nothing special. */
struct provenance {
    bool is_tuned, has_real_adapter;
    bool runs_dora_as_lora; /* a DoRA adapter ran without its magnitudes */
    unsigned disturbances;
    const char *weak_library, *weakness; /* a provider's title, and what its build lacks; or NULL */
};

struct provenance provenance_of(const struct case_result *result);
void provenance_add(struct provenance *sum, struct provenance more);

struct remark remark_on_weakness(struct provenance provenance);

/* All but the disturbances. */
struct remark remark_on_provenance(struct provenance provenance);

/* What disturbed the case, whether it was measured again, and its pauses to cool. */
struct remark remark_on_disturbance(const struct case_result *result);

/* As "disturbed in the last 10 s: other tasks had its CPU ...", for conditions that are. */
struct remark remark_on_conditions(const struct conditions *conditions, int64_t window_ns);

/* As "make (pid 4312)". */
struct remark remark_on_neighbour(const struct neighbour *neighbour);

/* As "Other programs keep 1.5 CPUs busy: ...", with no final stop. Empty if that is unknown. */
struct remark remark_on_other_load(const struct machine_readings *readings);

/* What a case is doing, as "warming up"; or in a slow start, as "warming up fused, 5 of 6". */
struct remark remark_on_step(const struct case_result *result);

/* The same, and in a slow start the time that it will take. */
struct remark remark_on_progress(const struct case_result *result);

/* A phrase such as "heat, other tasks". */
struct remark remark_on_causes(unsigned disturbances);

/* While a case cools, a phrase such as "cooling from 83 C to 70, 00:42 at most". */
struct remark remark_on_cooling(const struct case_result *result);

/* As " 87% RAM": the share of the roofline that the row reaches, and its bound. "-" if unknown. */
struct quantity remark_on_roof(const struct roof *roof);

/* What a row is, as "OpenBLAS, no adapter", with "(f32)" if it lacks the case's number type. */
struct quantity variant_label(const struct case_result *result, const struct variant_result *row);

/* Why the first inconclusive verdict is so, with the margin; or empty. */
struct remark remark_on_margin(const struct case_result *result);

/* True if a row runs on the BLAS library. Otherwise its version and faults have no bearing. */
bool case_uses_blas(const struct case_result *result);
bool plan_uses_blas(const struct plan *plan);
struct device_facts facts_without_blas(const struct device_facts *facts);

#endif
