/* The right answers of a linear workload. */
#ifndef WORKLOADS_OPS_LINEAR_ANSWERS_H
#define WORKLOADS_OPS_LINEAR_ANSWERS_H

#include "workloads/ops/linear.h"

enum linear_answer linear_answer_of(const struct linear *linear, enum row_role role);

void linear_lay_out_answers(struct linear *linear, struct arena *arena);

/* For the present x. The second is for the provider at this place in setup->uses. */
void linear_work_out_answers(struct linear *linear);
void linear_work_out_rounded_answers(struct linear *linear, size_t index);

/* Fills y with what an adapter's product is added to, the same each time. */
void linear_fill_y(const struct linear *linear);

#define UNROUNDED SIZE_MAX

/* Compares y with this role's answer, as rounded by the provider at `use`, or UNROUNDED. */
struct mismatch linear_compare(const struct linear *linear, size_t use, enum row_role role);

#endif
