#include "workloads/operands/choices.h"

#include "base/random.h"

static double weight_of(const struct problem *problem, size_t adapter)
{
    return problem->details.skewed ? 1 / (double)(adapter + 1) : 1;
}

void choices_share_out(const struct problem *problem, struct choices *choices)
{
    double total = 0, so_far = 0;
    for (size_t i = 0; i < problem->adapters; i++)
        total += weight_of(problem, i);
    choices->used = 0;
    for (size_t i = 0, given = 0; i < problem->adapters; i++) {
        so_far += weight_of(problem, i);
        const size_t due = (size_t)lround(so_far / total * (double)problem->batch);
        if (due > given)
            choices->group_rows[choices->used++] = due - given;
        given = due;
    }
}

void choices_shuffle(const struct problem *problem, const struct choices *choices, uint32_t *of_row,
                     uint32_t *order)
{
    struct random random = {problem_seed(problem, OPERAND_OTHER)};
    for (size_t row = 0; row < problem->batch; row++) {
        const size_t place = random_below(&random, row + 1);
        order[row] = order[place];
        order[place] = (uint32_t)row;
    }
    for (size_t adapter = 0; adapter < choices->used; adapter++)
        for (size_t i = 0; i < choices->group_rows[adapter]; i++)
            of_row[*order++] = (uint32_t)adapter;
}
