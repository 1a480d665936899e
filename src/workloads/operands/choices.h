/* Which adapter each row of a mixed batch takes. */
#ifndef WORKLOADS_OPERANDS_CHOICES_H
#define WORKLOADS_OPERANDS_CHOICES_H

#include "workloads/problem.h"

struct choices {
    size_t used;                     /* adapters that some row takes, numbered from 0 */
    size_t group_rows[MAX_ADAPTERS]; /* how many rows take each */
};

/*
 * Shares the rows out evenly, or if the problem is skewed, in proportion to 1 / (i + 1). The
 * shares are exact, so that no seed makes a case easier than another.
 */
void choices_share_out(const struct problem *problem, struct choices *choices);

/* Scatters the groups over the batch. `order` gets the rows group by group. */
void choices_shuffle(const struct problem *problem, const struct choices *choices, uint32_t *of_row,
                     uint32_t *order);

#endif
