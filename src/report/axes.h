/* The axes of a plan, as people name them. */
#ifndef REPORT_AXES_H
#define REPORT_AXES_H

#include "base/units.h"
#include "engine/plan.h"

/* As "rank", and as "--rank". */
const char *axis_word(enum axis_name axis);
const char *axis_option(enum axis_name axis);

/* True where the values are names, which have no order and need no word beside them. */
bool axis_has_names(enum axis_name axis);

/* False if none of the plan's workloads depends on the axis. */
bool axis_affects_plan(enum axis_name axis, const struct plan *plan);

/* A value as its option takes it: "16", "4096x11008", "bf16". */
struct quantity axis_text(enum axis_name axis, enum device device, uint64_t value);

/* A value as it appears in a sentence: "rank 16", "bf16". */
struct quantity axis_phrase(enum axis_name axis, enum device device, uint64_t value);

uint64_t axis_value_in(enum axis_name axis, const struct workload *workload,
                       const struct problem *problem);

/* A bit for each axis of the first case on which the second has another value. */
unsigned axes_differing(const struct workload *workload, const struct problem *problem,
                        const struct workload *other_workload, const struct problem *other_problem);

/* The case's values on the axes whose bits are set, as "rank 8, bf16". */
struct case_title axes_describe(unsigned axis_bits, const struct workload *workload,
                                const struct problem *problem);

/* The workload at this place of the plan's list. */
const struct workload *axis_workload(const struct plan *plan, size_t position);

#endif
