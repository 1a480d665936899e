#include "workloads/verify/gradient_check.h"

#include <string.h>

#include "base/sizes.h"
#include "workloads/operands/ring.h"

static const char *const names[GRADIENT_COUNT] = {"dA", "dB^T", "dx"};

struct reference_shape gradient_shape(const struct problem *problem, enum gradient which)
{
    const size_t in = problem->in, out = problem->out, rank = problem->rank, batch = problem->batch;
    const double spread = sqrt((double)batch) / 4;
    const struct reference_shape shapes[GRADIENT_COUNT] = {
        {rank, in, out, batch, .typical = spread * sqrt((double)out / (double)rank)},
        {rank, out, in, batch, .typical = spread * (double)problem_scale(problem)},
        {batch, in, out, rank, .typical = 0.5},
    };
    return shapes[which];
}

static enum gradient gradient_count(const struct gradient_check *check)
{
    return check->problem->details.with_dx ? GRADIENT_COUNT : GRADIENT_X;
}

void gradient_check_lay_out(struct gradient_check *check, const struct problem *problem,
                            struct arena *arena)
{
    const size_t in = problem->in, out = problem->out;
    check->problem = problem;
    check->a = arena_take(arena, problem->rank * in, sizeof(float));
    check->b = arena_take(arena, out * problem->rank, sizeof(float));
    check->u = arena_take(arena, size_max(problem->rank, problem->batch), sizeof(float));
    check->weighed_a = arena_take(arena, in, sizeof(float));
    check->weighed_b = arena_take(arena, out, sizeof(float));
    check->weighed_dy = arena_take(arena, out, sizeof(float));
    check->row = arena_take(arena, size_max(in, out), sizeof(float));
    for (enum gradient which = 0; which < gradient_count(check); which++) {
        struct reference_shape shape = gradient_shape(problem, which);
        reference_lay_out(&check->whole[which], arena, shape);
        shape.typical *= sqrt((double)shape.rows);
        shape.rows = 1;
        reference_lay_out(&check->sums[which], arena, shape);
    }
}

/* sum += uᵀ m */
static void add_weighed(const struct gradient_check *check, struct loraprof_matrix m, size_t rows,
                        size_t columns, float *sum)
{
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            sum[j] += check->u[i] * m.data[i * m.row_stride + j * m.column_stride];
}

static struct reference_adapter adapter_of(const struct gradient_check *check)
{
    return (struct reference_adapter){row_major(check->a, check->problem->in),
                                      row_major(check->b, check->problem->rank),
                                      (double)problem_scale(check->problem)};
}

struct reference_adapter gradient_check_prepare(struct gradient_check *check)
{
    const struct problem *const problem = check->problem;
    const struct reference_adapter adapter = adapter_of(check);
    const size_t rank = problem->rank, rows = size_max(rank, problem->batch);
    operand_fill(check->a, rank * problem->in, problem_seed(problem, OPERAND_A),
                 weight_limit(problem->in));
    operand_fill(check->b, problem->out * rank, problem_seed(problem, OPERAND_B),
                 weight_limit(rank) / problem_scale(problem));
    reference_draw_weights(check->u, rows, problem_seed(problem, OPERAND_OTHER));
    memset(check->weighed_a, 0, problem->in * sizeof(float));
    memset(check->weighed_b, 0, problem->out * sizeof(float));
    add_weighed(check, adapter.a, rank, problem->in, check->weighed_a);
    add_weighed(check, transposed(adapter.b), rank, problem->out, check->weighed_b);
    return adapter;
}

/* dA = s Bᵀ dyᵀ x and dBᵀ = s A xᵀ dy have the same form as an adapter's output. */
void gradient_add_factors(struct reference *answers, const struct reference_adapter *adapter,
                          struct loraprof_matrix x, struct loraprof_matrix dy)
{
    reference_add_adapter(&answers[GRADIENT_A], transposed(adapter->b),
                          &(struct reference_adapter){dy, transposed(x), adapter->scale});
    reference_add_adapter(&answers[GRADIENT_B], adapter->a,
                          &(struct reference_adapter){x, transposed(dy), adapter->scale});
}

static void add_dx(const struct gradient_check *check, struct reference *answers, const float *dy)
{
    const struct reference_adapter adapter = adapter_of(check);
    if (check->problem->details.with_dx)
        reference_add_adapter(&answers[GRADIENT_X], row_major(dy, check->problem->out),
                              &(struct reference_adapter){transposed(adapter.b),
                                                          transposed(adapter.a), adapter.scale});
}

static struct loraprof_matrix matrix_of(const struct gradient_check *check,
                                        struct loraprof_gradients gradients, enum gradient which)
{
    if (which == GRADIENT_B)
        return transposed(row_major(gradients.db, check->problem->rank));
    return row_major(which == GRADIENT_A ? gradients.da : gradients.dx, check->problem->in);
}

void gradient_check_expect(struct gradient_check *check, const float *x, const float *dy, bool adds)
{
    const struct reference_adapter adapter = adapter_of(check);
    for (enum gradient which = 0; !adds && which < gradient_count(check); which++)
        reference_clear(&check->whole[which]);
    gradient_add_factors(check->whole, &adapter, row_major(x, check->problem->in),
                         row_major(dy, check->problem->out));
    add_dx(check, check->whole, dy);
}

struct mismatch gradient_check_compare(const struct gradient_check *check,
                                       struct loraprof_gradients actual)
{
    struct mismatch worst = {0};
    for (enum gradient which = 0; which < gradient_count(check); which++)
        worst = mismatch_worse(worst, reference_compare(&check->whole[which], names[which],
                                                        matrix_of(check, actual, which)));
    return worst;
}

void gradient_check_add_call(struct gradient_check *check, const float *x, const float *dy)
{
    const struct problem *const problem = check->problem;
    const struct reference_adapter weighed = {row_major(check->weighed_a, problem->in),
                                              transposed(row_major(check->weighed_b, problem->out)),
                                              (double)problem_scale(problem)};
    gradient_add_factors(check->sums, &weighed, row_major(x, problem->in),
                         row_major(dy, problem->out));
    if (problem->details.with_dx)
        add_weighed(check, row_major(dy, problem->out), problem->batch, problem->out,
                    check->weighed_dy);
}

struct mismatch gradient_check_sum(struct gradient_check *check, struct loraprof_gradients actual)
{
    struct mismatch worst = {0};
    add_dx(check, check->sums, check->weighed_dy);
    memset(check->weighed_dy, 0, check->problem->out * sizeof(float));
    for (enum gradient which = 0; which < gradient_count(check); which++) {
        const struct reference_shape *const shape = &check->whole[which].shape;
        memset(check->row, 0, shape->columns * sizeof(float));
        add_weighed(check, matrix_of(check, actual, which), shape->rows, shape->columns,
                    check->row);
        worst = mismatch_worse(worst, reference_compare(&check->sums[which], names[which],
                                                        row_major(check->row, shape->columns)));
        reference_clear(&check->sums[which]);
    }
    worst.row = SUMMED_ROWS;
    return worst;
}
