/* Which adapter each row of a mixed batch takes. */
#ifndef WORKLOADS_OPERANDS_ADAPTER_MIX_H
#define WORKLOADS_OPERANDS_ADAPTER_MIX_H

#include "workloads/problem.h"

struct adapter_mix {
    size_t used;                     /* adapters that some row takes, numbered from 0 */
    size_t group_rows[MAX_ADAPTERS]; /* how many rows take each */
};

/*
 * Shares the rows out evenly, or if the problem is skewed, in proportion to 1 / (i + 1). The
 * shares are exact, so that no seed makes a case easier than another.
 */
void adapter_mix_share_out(const struct problem *problem, struct adapter_mix *mix);

/* Scatters the groups over the batch. `order` gets the rows group by group. */
void adapter_mix_shuffle(const struct problem *problem, const struct adapter_mix *mix,
                         uint32_t *of_row, uint32_t *order);

#endif
