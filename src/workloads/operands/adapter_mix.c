#include "workloads/operands/adapter_mix.h"

#include "base/random.h"

static double weight_of(const struct problem *problem, size_t adapter)
{
    return problem->details.skewed ? 1 / (double)(adapter + 1) : 1;
}

void adapter_mix_share_out(const struct problem *problem, struct adapter_mix *mix)
{
    double total = 0, so_far = 0;
    for (size_t i = 0; i < problem->adapters; i++)
        total += weight_of(problem, i);
    mix->used = 0;
    for (size_t i = 0, given = 0; i < problem->adapters; i++) {
        so_far += weight_of(problem, i);
        const size_t due = (size_t)lround(so_far / total * (double)problem->batch);
        if (due > given)
            mix->group_rows[mix->used++] = due - given;
        given = due;
    }
}

void adapter_mix_shuffle(const struct problem *problem, const struct adapter_mix *mix,
                         uint32_t *of_row, uint32_t *order)
{
    struct random random = {problem_seed(problem, OPERAND_OTHER)};
    for (size_t row = 0; row < problem->batch; row++) {
        const size_t place = random_below(&random, row + 1);
        order[row] = order[place];
        order[place] = (uint32_t)row;
    }
    for (size_t adapter = 0; adapter < mix->used; adapter++)
        for (size_t i = 0; i < mix->group_rows[adapter]; i++)
            of_row[*order++] = (uint32_t)adapter;
}
