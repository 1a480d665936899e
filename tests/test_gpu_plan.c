/* The parts of the GPU module that need no card: layouts and launch plans. */
#include "support/check.h"

#include "base/random.h"
#include "base/sizes.h"
#include "cuda/bf16.h"
#include "cuda/layout.h"
#include "cuda/plan.h"

static const struct cuda_device hopper = {.multiprocessors = 132, .block_shared_bytes = 227 * KIB};

TEST(bf16_rounds_ties_to_even_and_keeps_nan)
{
    assert_near((double)bf16_widen(bf16_round(1 + 1.0f / 256)), 1, 0);
    assert_near((double)bf16_widen(bf16_round(1 + 3.0f / 256)), 1 + 4.0 / 256, 0);
    assert_near((double)bf16_widen(bf16_round(-1 - 1.5f / 256)), -1 - 2.0 / 256, 0);
    assert_true(isnan(bf16_widen(bf16_round(NAN))));
}

TEST(padded_rows_come_back_as_they_went)
{
    const float values[] = {1, 2, 3, 4, 5, 6}, expected[] = {1, 4, 2, 5, 3, 6};
    const struct matrix view = matrix_transposed(matrix_dense(values, 1, 2, 3));
    for (enum cuda_type type = CUDA_F32; type < CUDA_TYPE_COUNT; type++) {
        const struct layout layout = layout_rows(type, &view, 16);
        float memory[12] = {0}, back[6];
        assert_int_equal(layout_bytes(&layout), sizeof memory);
        layout_write(&layout, &view, memory);
        layout_read(&layout, memory, 2, back);
        assert_memory_equal(back, expected, sizeof back);
    }
}

TEST(each_lane_finds_its_share_of_a_fragment)
{
    enum { ROWS = 37, COLUMNS = 21 };
    float values[ROWS * COLUMNS];
    random_fill(&(struct random){1}, values, COUNT_OF(values), 1);
    const struct matrix view = matrix_dense(values, 1, ROWS, COLUMNS);
    for (size_t variant = 0; variant < 4; variant++) {
        const size_t depth = 1 + variant % 2, height = 1 + variant / 2;
        const struct layout layout = layout_fragments(CUDA_F32, &view, depth, height, height);
        float memory[64 * 32] = {0};
        require(layout_bytes(&layout) <= sizeof memory);
        layout_write(&layout, &view, memory);
        for (size_t i = 0; i < layout.rows * layout.columns; i++) {
            const size_t word = i % 4, lane = i / 4 % 32, fragments = layout.columns / 8;
            const size_t fragment = i / 128 % fragments, tile = i / 128 / fragments;
            const size_t row =
                (tile / height * 8 + lane / 4) * 2 * height + tile % height * 2 + word % 2;
            const size_t column =
                (fragment / depth * 4 + lane % 4) * 2 * depth + fragment % depth * 2 + word / 2;
            const float expected =
                row < ROWS && column < COLUMNS ? values[row * COLUMNS + column] : 0;
            assert_near((double)memory[i], (double)expected, 0);
        }
    }
}

TEST(a_tile_of_rows_never_spans_two_adapters)
{
    const size_t groups[] = {9, 0, 3};
    const struct row_tile expected[] = {{0, 8, 0}, {8, 1, 0}, {9, 3, 2}};
    struct row_tile tiles[COUNT_OF(expected)];
    const struct cuda_problem problem = {.adapters = 3, .group_rows = groups};
    require(plan_row_tiles(&problem, NULL) == COUNT_OF(tiles));
    plan_row_tiles(&problem, tiles);
    assert_memory_equal(tiles, expected, sizeof tiles);
}

static bool plan_forward(struct launch_plan *plan, size_t rank, struct cuda_knobs knobs,
                         struct error *error)
{
    const size_t batch = 1;
    const struct cuda_problem problem = {CUDA_FORWARD, CUDA_F32, 4096, 4096,
                                         rank,         batch,    1,    .group_rows = &batch};
    return plan_launches(plan, &problem, CUDA_TUNED, &knobs, &hopper, error);
}

TEST(forward_is_one_launch_where_a_cluster_can_hold_it)
{
    struct launch_plan plan;
    struct error error;
    require(plan_forward(&plan, 16, (struct cuda_knobs){0}, &error));
    assert_int_equal(plan.launch_count, 1);
    require(plan_forward(&plan, 16, (struct cuda_knobs){.no_clusters = true}, &error));
    assert_int_equal(plan.launch_count, 2);
    require(plan_forward(&plan, 4096, (struct cuda_knobs){0}, &error));
    assert_int_equal(plan.launch_count, 2);
    assert_int_equal(plan.launches[1].kind, KERNEL_PRODUCT);
}

TEST(knobs_are_obeyed_or_refused)
{
    struct launch_plan plan;
    struct error error;
    require(plan_forward(&plan, 16, (struct cuda_knobs){96, 8, .split = 4}, &error));
    assert_int_equal(plan.launches[0].block_threads, 96);
    assert_int_equal(plan.arguments.slices, 4);
    assert_true(plan.build.tunable);

    const struct cuda_knobs wrong[] = {
        {.block_threads = 33}, {.block_threads = 1024}, {.vector_bytes = 2}, {.split = 65}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(plan_forward(&plan, 16, wrong[i], &error));
        assert_contains(error.message, "is not possible: use");
    }
}

static void check_plan(const struct cuda_problem *problem, const struct launch_plan *plan)
{
    const struct kernel_arguments *const p = &plan->arguments;
    for (size_t i = 0; i < plan->launch_count; i++) {
        const struct kernel_launch *const launch = &plan->launches[i];
        assert_in_range(launch->grid[1], 1, 65535);
        assert_in_range(launch->grid[2], 1, 65535);
        assert_in_range(launch->block_threads, WARP_LANES, MAX_BLOCK_THREADS);
        assert_true(launch->shared_bytes <= hopper.block_shared_bytes);
        if (launch->kind == KERNEL_CLUSTER || launch->kind == KERNEL_EXPAND)
            assert_true((size_t)launch->grid[0] * launch->grid[1] * p->block_tiles * TILE_OUTPUTS >=
                        problem->out);
        if (!launch->uses_a)
            continue;
        assert_in_range(p->slices * p->slice_steps, p->in_steps, p->in_steps + p->slice_steps - 1);
        for (unsigned piece = 0; piece < p->slices * p->rank_tiles; piece++)
            require(piece * p->rank_tiles_inverse >> INVERSE_BITS == piece / p->rank_tiles);
    }
}

TEST(every_plan_covers_its_problem_within_the_limits_of_a_launch)
{
    struct random random = {1};
    for (size_t i = 0; i < 4000; i++) {
        size_t sizes[] = {20, 20, 12, 16}; /* the limits, as powers of two */
        for (size_t j = 0; j < COUNT_OF(sizes); j++)
            sizes[j] = 1 + random_below(&random, (size_t)1 << random_below(&random, sizes[j] + 1));
        const struct cuda_problem problem = {(enum cuda_workload)(i % 4),
                                             (enum cuda_type)(i / 4 % 2),
                                             sizes[0],
                                             sizes[1],
                                             sizes[2],
                                             sizes[3],
                                             1,
                                             .group_rows = &sizes[3]};
        const struct cuda_knobs knobs = {.split = i % 3 ? 0 : (unsigned)random_below(&random, 65)};
        struct launch_plan plan;
        struct error error;
        require(plan_launches(&plan, &problem, i % 5 ? CUDA_TUNED : CUDA_SEPARATE, &knobs, &hopper,
                              &error));
        check_plan(&problem, &plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bf16_rounds_ties_to_even_and_keeps_nan),
        cmocka_unit_test(padded_rows_come_back_as_they_went),
        cmocka_unit_test(each_lane_finds_its_share_of_a_fragment),
        cmocka_unit_test(a_tile_of_rows_never_spans_two_adapters),
        cmocka_unit_test(forward_is_one_launch_where_a_cluster_can_hold_it),
        cmocka_unit_test(knobs_are_obeyed_or_refused),
        cmocka_unit_test(every_plan_covers_its_problem_within_the_limits_of_a_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
