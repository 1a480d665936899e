/*
 * Checks every kernel on a real card, over shapes, remainders and knobs. Skips where there is none.
 * Usage: test_gpu_kernels [SEED [TEST_PATTERN]]
 */
#include "support/check.h"

#include <stdio.h>

#include "base/random.h"
#include "base/sizes.h"
#include "workloads/providers/cuda/gpu_case.h"
#include "workloads/providers/cuda/gpu_module.h"

enum { KNOB_DRAWS = 4, RANDOM_CASES = 120 };

static uint64_t seed = 1;

static const struct {
    size_t count;
    enum cuda_method methods[6];
} methods_of[] = {
    [CUDA_FORWARD] = {2, {CUDA_CUBLAS, CUDA_TUNED}},
    [CUDA_LAYER] = {6,
                    {CUDA_CUBLAS, CUDA_DENSE, CUDA_BASE, CUDA_SEPARATE, CUDA_TUNED, CUDA_MERGED}},
    [CUDA_MIXED] = {3, {CUDA_CUBLAS, CUDA_BATCHED, CUDA_TUNED}},
    [CUDA_MERGE] = {2, {CUDA_CUBLAS, CUDA_TUNED}},
};

static struct cuda_knobs draw_knobs(struct random *random)
{
    return (struct cuda_knobs){.block_threads = 32 * (unsigned)random_below(random, 17),
                               .vector_bytes = 4u << size_min(random_below(random, 5), 2),
                               .split = (unsigned)random_below(random, 20),
                               .no_tensor_cores = random_below(random, 3) == 0,
                               .no_clusters = random_below(random, 2)};
}

static void check_variant(struct gpu_case *gpu, enum cuda_method method, struct cuda_knobs knobs)
{
    const struct cuda_problem *const p = &gpu->problem;
    struct gpu_variant variant = {.method = method};
    struct error error = {"wrong result"};
    struct mismatch mismatch = {.rel_error = NAN};
    double call_ns = 0;
    if (!gpu_case_verify(gpu, &variant, &knobs, &mismatch, &error) ||
        !(mismatch.rel_error <= gpu_case_error_limit(gpu)) ||
        !gpu->module->time(variant.handle, &(struct cuda_burst){0, 1, 1}, &call_ns, &error))
        fail_msg("workload %d, type %d, %zux%zu, rank %zu, batch %zu, %s: %s (%g)", p->workload,
                 p->type, p->in, p->out, p->rank, p->batch, variant.kernel.name, error.message,
                 mismatch.rel_error);
    assert_true(call_ns > 0);
}

/* cuBLAS tries many routes on each shape, which is slow, so it runs only on request. */
static void check_case(enum cuda_workload workload, const struct problem *problem, bool with_cublas)
{
    struct gpu_case gpu = {0};
    struct arena arena = {0};
    struct error error;
    struct random random = {problem->seed};
    gpu_case_lay_out(&gpu, workload, problem, &arena);
    require(arena_map(&arena, &error));
    gpu_case_lay_out(&gpu, workload, problem, &arena);
    for (size_t i = 1; i < gpu.problem.adapters && problem->seed % 2; i++) {
        const size_t moved = random_below(&random, gpu.group_rows[i - 1] + 1);
        gpu.group_rows[i - 1] -= moved;
        gpu.group_rows[i] += moved;
    }
    if (!gpu_case_open(&gpu, &error))
        fail_msg("%s", error.message);
    for (size_t i = 0; i < methods_of[workload].count; i++) {
        const enum cuda_method method = methods_of[workload].methods[i];
        const size_t draws = cuda_method_is_cublas(method) ? with_cublas : KNOB_DRAWS;
        for (size_t draw = 0; draw < draws; draw++)
            check_variant(&gpu, method, draw ? draw_knobs(&random) : (struct cuda_knobs){0});
    }
    gpu_case_close(&gpu);
    arena_unmap(&arena);
}

/* Mostly up to `usual`, and now and then tiny or ten times that. */
static size_t draw_size(struct random *random, size_t usual)
{
    const size_t limits[] = {3, usual, usual, usual, usual, 10 * usual};
    return 1 + random_below(random, limits[random_below(random, COUNT_OF(limits))]);
}

/* Reaches each kernel with work that compute-sanitizer's racecheck can follow in seconds. */
TEST(small_shapes_match_the_reference)
{
    for (size_t i = 0; i < 8; i++) {
        const struct problem problem = {
            600, 41, 20, 11, 2, .dtype = i / 4 ? DTYPE_BF16 : DTYPE_F32, .seed = seed + i};
        check_case((enum cuda_workload)(i % 4), &problem, false);
    }
}

TEST(random_shapes_and_knobs_match_the_reference)
{
    struct random random = {seed};
    for (size_t i = 0; i < RANDOM_CASES; i++) {
        struct problem problem = {.dtype = i / 4 % 2 ? DTYPE_BF16 : DTYPE_F32,
                                  .launch = i / 8 % 2 ? LAUNCH_GRAPH : LAUNCH_SINGLE,
                                  .cache = i % 9 == 0 ? CACHE_COLD : CACHE_WARM};
        problem.in = draw_size(&random, 300);
        problem.out = draw_size(&random, 300);
        problem.rank = draw_size(&random, 40);
        problem.batch = draw_size(&random, 30);
        problem.adapters = draw_size(&random, 4);
        problem.seed = random_next(&random);
        check_case((enum cuda_workload)(i % 4), &problem, i % 3 == 0);
    }
}

TEST(extreme_shapes_match_the_reference)
{
    const struct problem extremes[] = {
        {1, 1, 1, 1, .adapters = 1},
        {MAX_DIMENSION, 3, 2, 1, .adapters = 2},
        {3, MAX_DIMENSION, 2, 2, .adapters = 2},
        {65, 33, MAX_RANK, 9, .adapters = 2},
        {5, 7, 3, MAX_BATCH, .adapters = MAX_ADAPTERS},
        {4096, 4096, 64, 17, .adapters = 3},
    };
    for (size_t i = 0; i < COUNT_OF(extremes) * 8; i++) {
        struct problem problem = extremes[i / 8];
        problem.dtype = i / 4 % 2 ? DTYPE_BF16 : DTYPE_F32;
        problem.seed = 2 * seed;
        check_case((enum cuda_workload)(i % 4), &problem, problem.adapters < MAX_ADAPTERS);
    }
}

TEST(running_out_of_memory_leaves_the_card_usable)
{
    struct error error;
    const struct cuda_module *const module = gpu_module_load(&error);
    require(module);
    const size_t size = MAX_DIMENSION, rows = 1;
    const struct cuda_problem huge = {CUDA_LAYER, CUDA_F32, size, size,
                                      1,          rows,     1,    .group_rows = &rows};
    struct cuda_session *const session = module->open(&huge, &error);
    require(session);
    struct cuda_kernel kernel;
    assert_null(module->prepare(session, CUDA_BASE, &(struct cuda_knobs){0}, &kernel, &error));
    assert_contains(error.message, "out of GPU memory");
    module->close(session);
    check_case(CUDA_FORWARD, &(struct problem){8, 8, 2, 2, .seed = seed}, true);
}

int main(int argc, char **argv)
{
    seed = argc > 1 ? strtoull(argv[1], NULL, 10) : seed;
    struct device_facts facts;
    struct error error;
    setenv(GPU_MODULE_VARIABLE, "./" CUDA_MODULE_FILE, false);
    if (!gpu_describe(&facts, &error)) {
        printf("skipped: %s\n", error.message);
        return EXIT_SKIPPED;
    }
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_shapes_match_the_reference),
        cmocka_unit_test(random_shapes_and_knobs_match_the_reference),
        cmocka_unit_test(extreme_shapes_match_the_reference),
        cmocka_unit_test(running_out_of_memory_leaves_the_card_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
