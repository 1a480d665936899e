#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "engine/case.h"
#include "model/read/block_types.h"
#include "support/check.h"
#include "workloads/instance.h"
#include "workloads/operands/adapter_mix.h"
#include "workloads/ops/linear.h"
#include "workloads/providers/openblas/library.h"
#include "workloads/providers/openblas/search.h"
#include "workloads/providers/ours/runner.h"
#include "workloads/verify/row_check.h"

static struct topology topology;
static struct platform platform = {.topology = &topology, .cache_bytes = 32 * KIB};
static struct variant variants[MAX_VARIANTS];
static struct instance instance;
static struct variant_facts facts;
static struct error error;
static size_t swapped_row;

/* A millisecond passes at each reading, which keeps OpenBLAS's searches short. */
static int64_t hurried_now(void *context)
{
    return *(int64_t *)context += NS_PER_MS;
}

static size_t open_all(const struct workload *workload, const struct problem *problem)
{
    static const struct real_module no_module;
    size_t count = 0;
    const struct workload_rows rows = workload_rows(workload);
    for (size_t i = 0; i < rows.count; i++) {
        const struct implementation *const row = rows.at[i];
        const enum loraprof_isa isa = row->kind == IMPL_ONE_ISA ? row->isa : loraprof_isa_best();
        if (loraprof_isa_supported(isa) && !row->provider->is_external)
            variants[count++] = (struct variant){row, .settings = loraprof_default_settings(isa)};
    }
    if (!instance_open(&instance, workload,
                       &(struct setup){&platform, problem, variants, count, .real = &no_module},
                       &error))
        fail_msg("%s", error.message);
    return count;
}

static bool passes(const struct variant *variant)
{
    double rel_error;
    return instance_verify(&instance, variant, &facts, &rel_error, &error);
}

static void check_workload(const struct workload *workload, const struct problem *problem)
{
    const size_t count = open_all(workload, problem);
    for (size_t i = 0; i < count; i++) {
        if (!passes(&variants[i]))
            fail_msg("%s, %s: %s", case_title(workload, problem).text,
                     variants[i].implementation->name, error.message);
        assert_true(facts.kernel[0] != '\0');
        assert_true(workload == &null_workload || (facts.flops > 0 && facts.read_bytes > 0));
    }
    double ns, rel_error = 0;
    for (size_t i = 0; i < count; i++)
        require(instance_time(&instance, &variants[i], &(struct burst){0, 1, 3}, &ns, &error));
    instance_draw_inputs(&instance);
    for (size_t i = 0; i < count; i++)
        if (!instance_verify_again(&instance, &variants[i], ERROR_LIMIT, &rel_error, &error))
            fail_msg("%s, %s: %s", case_title(workload, problem).text,
                     variants[i].implementation->name, error.message);
    instance_close(&instance);
}

static void check_all(struct problem problem)
{
    for (size_t i = 0; i < catalog_count(DEVICE_CPU); i++) {
        const struct workload *const workload = catalog_at(DEVICE_CPU, i);
        for (problem.dtype = 0; problem.dtype < DTYPE_COUNT; problem.dtype++) {
            const size_t turn = problem.seed + problem.dtype;
            problem.adapter_dtype =
                workload->varies & VARIES_ADAPTER_DTYPE ? turn % ADAPTER_DTYPE_COUNT : ADAPTER_F32;
            /* Each of the later types meets a third of the shapes, to save time. */
            if (workload->dtypes & 1u << problem.dtype &&
                (problem.dtype <= DTYPE_Q4_0 || (turn + problem.seed / 3) % 3 == 0))
                check_workload(workload, &problem);
        }
    }
}

TEST(every_implementation_verifies_on_any_shape)
{
    static const size_t shapes[][4] = {{1, 1, 1, 1},     {1, 50, 2, 3},   {70, 1, 5, 2},
                                       {19, 7, 3, 2},    {64, 64, 16, 1}, {33, 97, 9, 13},
                                       {20, 18, 70, 100}};
    for (size_t i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const size_t *const shape = shapes[i / 2];
        check_all((struct problem){
            shape[0], shape[1], shape[2], shape[3], .adapters = 1 + i, .threads = 1, .cache = i % 2,
            .seed = i, .details = {(double)(i % 3 * 8), i % 4 == 1, i % 2, .with_dx = i % 3 == 0}});
    }
}

TEST(every_implementation_verifies_on_a_team)
{
    if (topology.cpu_count < 2)
        skip();
    check_all((struct problem){70, 45, 3, 1, .adapters = 2, .threads = 2});
    /* Large enough that the threads share x Aᵀ. */
    check_all((struct problem){1100, 45, 10, 3, .adapters = 2, .threads = 2, .seed = 1,
                               .details.with_dx = true});
    check_all((struct problem){33, 97, 1, 9, .adapters = 2, .threads = 2, .details.with_dx = true});
}

static struct linear *open_linear(void)
{
    return instance.operands;
}

static void call_fused(void *state, const struct variant *variant)
{
    workload_row(&layer_workload, &our_provider, RUNS_WHOLE)->call(state, variant);
}

static void call_nothing(void *operands, const struct variant *variant)
{
    (void)operands, (void)variant;
}

TEST(a_kernel_that_does_nothing_never_passes)
{
    for (size_t i = 0; catalog_at(DEVICE_CPU, i) != &null_workload; i++) {
        const struct workload *const workload = catalog_at(DEVICE_CPU, i);
        const struct problem problem = {40,
                                        24,
                                        4,
                                        3,
                                        .adapters = 2,
                                        .threads = 1,
                                        .dtype =
                                            workload_has_dtypes(workload) ? DTYPE_Q4_0 : DTYPE_F32};
        const size_t count = open_all(workload, &problem);
        for (size_t j = 0; j < count; j++) {
            struct implementation idle = *variants[j].implementation;
            idle.call = call_nothing;
            assert_false(passes(&(struct variant){&idle, .settings = variants[j].settings}));
            assert_contains(error.message, "wrong result");
        }
        instance_close(&instance);
    }
}

static float remembered[3 * 24];

static void call_from_memory(void *operands, const struct variant *variant)
{
    (void)operands, (void)variant;
    memcpy(open_linear()->y, remembered, sizeof remembered);
}

TEST(an_earlier_answer_is_wrong_after_a_new_draw)
{
    const struct problem problem = {40, 24, 4, 3, .threads = 1};
    const struct implementation kernel = {.provider = &openblas_provider, .call = call_from_memory};
    open_all(&layer_workload, &problem);
    require(passes(&variants[0]));
    memcpy(remembered, open_linear()->y, sizeof remembered);
    assert_true(passes(&(struct variant){.implementation = &kernel}));
    remembered[2 * 24 + 5] = 7;
    assert_false(passes(&(struct variant){.implementation = &kernel}));
    assert_contains(error.message, "y[2][5] should be");
    assert_contains(error.message, "but is 7 ");

    require(passes(&variants[0]));
    memcpy(remembered, open_linear()->y, sizeof remembered);
    instance_draw_inputs(&instance);
    assert_false(passes(&(struct variant){.implementation = &kernel}));
    instance_close(&instance);
}

struct made_up_search {
    int64_t now_ns;
    size_t last;
    struct random random;
};

static int64_t search_now(void *context)
{
    return ((struct made_up_search *)context)->now_ns;
}

/* Entrant 2 is the fastest by 4%, but slow after another. The machine has quiet and busy spells. */
static void search_step(void *context, size_t candidate)
{
    static const int64_t usual_ns[] = {104000, 300000, 100000, 110000};
    struct made_up_search *const search = context;
    const size_t luck = random_below(&search->random, 20);
    const int64_t ns = usual_ns[candidate] * (search->now_ns % 9000000 < 2500000 ? 7 : 10) / 10;
    search->now_ns += ns + (candidate == 2 && search->last != 2 ? 30000 : 0) -
                      (candidate == 0 && luck == 0 ? 20000 : 0) + (luck == 1 ? 200000 : 0);
    search->last = candidate;
}

TEST(a_search_finds_the_usually_fastest_and_not_one_lucky_trial)
{
    size_t wins = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct made_up_search search = {(int64_t)seed * 90000, .random = {seed}};
        wins += search_fastest(&(struct clock){search_now, &search, NULL}, 4, search_step,
                               &search) == 2;
    }
    assert_in_range(wins, 90, 100);
}

static void call_with_one_fault(void *operands, const struct variant *variant)
{
    const struct linear *const linear = open_linear();
    call_fused(operands, variant);
    linear->y[123457] += 0.05f;
}

TEST(a_random_vector_finds_one_wrong_element_of_a_large_product)
{
    const struct problem problem = {300, 500, 4, 260, .threads = 1};
    open_all(&layer_workload, &problem);
    assert_true(open_linear()->answers[ANSWER_WHOLE].sums_rows);
    struct implementation kernel = {.provider = &our_provider, .call = call_fused};
    const struct variant variant = {&kernel,
                                    .settings = loraprof_default_settings(loraprof_isa_best())};
    assert_true(passes(&variant));
    kernel.call = call_with_one_fault;
    assert_false(passes(&variant));
    assert_contains(error.message, "column 457 of y should be");
    instance_close(&instance);
}

static void call_with_rows_swapped(void *operands, const struct variant *variant)
{
    const struct linear *const linear = open_linear();
    float *const y = linear->y;
    const size_t out = linear->setup->problem->out;
    call_fused(operands, variant);
    for (size_t j = 0; j < out; j++) {
        const float first = y[j];
        y[j] = y[swapped_row * out + j];
        y[swapped_row * out + j] = first;
    }
}

TEST(a_random_vector_finds_swapped_rows)
{
    const struct problem problem = {300, 500, 4, 260, .threads = 1};
    const struct implementation kernel = {.provider = &our_provider,
                                          .call = call_with_rows_swapped};
    open_all(&layer_workload, &problem);
    for (swapped_row = 1; swapped_row < 8; swapped_row++)
        assert_false(passes(&(struct variant){
            &kernel, .settings = loraprof_default_settings(loraprof_isa_best())}));
    instance_close(&instance);
}

TEST(a_row_check_looks_all_over_a_large_matrix)
{
    enum { IN = 768, OUT = 768, STRETCH = 3 };
    static float zeros[IN * 16], w[OUT * IN];
    const struct problem problem = {IN, OUT, .rank = 16};
    struct arena arena = {0};
    struct row_check check;
    row_check_lay_out(&check, &problem, &arena);
    require(check.count < OUT && arena_map(&arena, &error));
    row_check_lay_out(&check, &problem, &arena);
    w[(size_t)OUT * IN - 1] = 1;
    const struct row_source source = {.plain = w};
    row_check_expect(&check, &source,
                     &(struct reference_adapter){row_major(zeros, IN), row_major(zeros, 16), 1},
                     NULL);
    for (size_t first = 0; first + 2 * (size_t)STRETCH < OUT; first += 50) {
        reference_poison(w + first * IN, 2 * (size_t)STRETCH * IN);
        assert_true(row_check_compare(&check, &source).rel_error > 1);
        memset(w + first * IN, 0, 2 * (size_t)STRETCH * IN * sizeof(float));
    }
    assert_true(row_check_compare(&check, &source).rel_error == 0);
    arena_unmap(&arena);
}

TEST(rows_that_nearly_cancel_do_not_fail_dora)
{
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        check_workload(&dora_workload,
                       &(struct problem){1, 20000, 1, 1, .threads = 1, .dtype = dtype});
        check_workload(&dora_merge_workload,
                       &(struct problem){2, 20000, 1, 1, .threads = 1, .dtype = dtype});
    }
}

TEST(cold_weights_outgrow_every_last_cache_that_the_threads_reach)
{
    static const struct topology chiplets = {.cpus = {{0, 0, 0}, {1, 1, 0}, {2, 2, 1}, {3, 3, 0}}};
    assert_int_equal(topology_llc_count(&chiplets, 2), 1);
    assert_int_equal(topology_llc_count(&chiplets, 4), 2);
}

TEST(rounding_is_reported_apart_and_openblas_stays_in_f32)
{
    for (enum dtype dtype = DTYPE_BF16; dtype < DTYPE_COUNT; dtype++) {
        const struct problem problem = {256, 64, 4, 2, .threads = 1, .dtype = dtype};
        const double usual =
            block_type_named(dtype == DTYPE_NF4 ? "q4_0" : dtype_name(dtype))->rounding_error;
        open_all(&dora_workload, &problem);
        assert_true(passes(&variants[0]) && facts.dtype == DTYPE_F32 &&
                    isnan(facts.rounding_error));
        assert_true(passes(&variants[3]) && facts.dtype == dtype);
        assert_true(facts.rounding_error > usual / 4 && facts.rounding_error < usual * 3);
        instance_close(&instance);
    }
}

TEST(work_and_memory_are_counted)
{
    const struct problem problem = {64, 32, 4, 3, .threads = 1};
    open_all(&layer_workload, &problem);
    require(passes(&variants[0]));
    assert_near(facts.flops, 2 * 3 * (64 * 32 + 384), 0);
    assert_near(facts.read_bytes, 4 * (64 * 32 + 384 + 3 * 64), 0);
    assert_near(facts.parameters, 384, 0);
    instance_close(&instance);

    open_all(&ewc_workload, &problem);
    require(passes(&variants[0]));
    assert_true(facts.weight_bytes == 1536 && facts.gradient_bytes == 1536 &&
                facts.ewc_bytes == 3072);
    instance_close(&instance);
}

TEST(rslora_divides_by_the_root_of_the_rank)
{
    assert_near(problem_scale(&(struct problem){.rank = 3}), 2, 0);
    assert_near(problem_scale(&(struct problem){.rank = 3, .details.alpha = 5}), 1.666667, 1e-6);
    assert_near(problem_scale(&(struct problem){.rank = 3, .details = {5, .rslora = true}}),
                2.886751, 1e-6);
}

static size_t count_strange_floats(void)
{
    const float *const values = (const void *)instance.arena.base;
    size_t strange = 0;
    for (size_t i = 0; i < instance.arena.used / sizeof(float); i++)
        strange += !(fabsf(values[i]) < 1e30f) || fpclassify(values[i]) == FP_SUBNORMAL;
    return strange;
}

/* The arena holds doubles and integers too, so only a rise in the count tells. */
TEST(repeated_calls_neither_overflow_nor_turn_subnormal)
{
    const struct problem problem = {48, 32, 4, 2, .adapters = 2, .threads = 1};
    for (size_t i = 0; catalog_at(DEVICE_CPU, i) != &null_workload; i++) {
        const size_t count = open_all(catalog_at(DEVICE_CPU, i), &problem);
        for (size_t j = 0; j < count; j++)
            require(passes(&variants[j]));
        const size_t before = count_strange_floats();
        double ns;
        for (size_t j = 0; j < 2; j++)
            require(
                instance_time(&instance, &variants[j], &(struct burst){0, 1, 3000}, &ns, &error));
        assert_true(count_strange_floats() <= before);
        instance_close(&instance);
    }
}

TEST(cold_copies_total_three_caches_and_each_gets_its_turn)
{
    for (size_t bytes = 64; bytes < 200 * KIB; bytes = bytes * 3 / 2 / 64 * 64 + 64) {
        struct arena arena = {0};
        struct ring ring;
        ring_lay_out(&ring, &arena, bytes, ring_cold_copies(&platform, bytes));
        assert_in_range(arena.used, 3 * platform.cache_bytes, 3 * platform.cache_bytes + bytes);
        require(arena_map(&arena, &error));
        ring_lay_out(&ring, &arena, bytes, ring.count);
        for (size_t turn = 0; turn < ring.count; turn++)
            assert_int_equal(++*(unsigned char *)ring_next(&ring), 1);
        arena_unmap(&arena);
    }
}

TEST(rows_are_shared_out_evenly_or_skewed)
{
    static struct adapter_mix mix;
    adapter_mix_share_out(&(struct problem){.batch = 64, .adapters = 8}, &mix);
    assert_true(mix.used == 8 && mix.group_rows[0] == 8 && mix.group_rows[7] == 8);
    adapter_mix_share_out(&(struct problem){.batch = 3, .adapters = 32}, &mix);
    assert_int_equal(mix.used, 3);
    adapter_mix_share_out(&(struct problem){.batch = 110, .adapters = 3, .details.skewed = true},
                          &mix);
    assert_true(mix.group_rows[0] == 60 && mix.group_rows[1] == 30 && mix.group_rows[2] == 20);
}

TEST(four_rows_share_one_pass_over_the_weights)
{
    for (enum loraprof_isa isa = LORAPROF_ISA_AVX2; isa < LORAPROF_ISA_COUNT; isa++) {
        if (!loraprof_isa_supported(isa))
            continue;
        struct variant variant = {.settings = loraprof_default_settings(isa)};
        facts.dtype = DTYPE_BF16;
        describe_our_matmul(&variant, 4, false, &facts);
        assert_contains(facts.kernel, " 4x");
        variant.settings.tile_rows = 3;
        describe_our_matmul(&variant, 4, false, &facts);
        assert_contains(facts.kernel, " 2x");
    }
}

TEST(a_weak_openblas_kernel_is_named_with_its_fix)
{
    char text[256];
    blas_judge_core("Haswell", LORAPROF_ISA_AVX512, "Haswell", text, sizeof text);
    assert_contains(text, "unset OPENBLAS_CORETYPE");
    blas_judge_core("Prescott", LORAPROF_ISA_AVX2, NULL, text, sizeof text);
    assert_contains(text, "install a newer build");
    blas_judge_core("Zen", LORAPROF_ISA_AVX2, NULL, text, sizeof text);
    assert_string_equal(text, "");
    blas_judge_core("Cooperlake", LORAPROF_ISA_AVX512, NULL, text, sizeof text);
    assert_string_equal(text, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_implementation_verifies_on_any_shape),
        cmocka_unit_test(every_implementation_verifies_on_a_team),
        cmocka_unit_test(a_kernel_that_does_nothing_never_passes),
        cmocka_unit_test(an_earlier_answer_is_wrong_after_a_new_draw),
        cmocka_unit_test(a_search_finds_the_usually_fastest_and_not_one_lucky_trial),
        cmocka_unit_test(a_random_vector_finds_one_wrong_element_of_a_large_product),
        cmocka_unit_test(a_random_vector_finds_swapped_rows),
        cmocka_unit_test(a_row_check_looks_all_over_a_large_matrix),
        cmocka_unit_test(rows_that_nearly_cancel_do_not_fail_dora),
        cmocka_unit_test(cold_weights_outgrow_every_last_cache_that_the_threads_reach),
        cmocka_unit_test(rounding_is_reported_apart_and_openblas_stays_in_f32),
        cmocka_unit_test(work_and_memory_are_counted),
        cmocka_unit_test(rslora_divides_by_the_root_of_the_rank),
        cmocka_unit_test(repeated_calls_neither_overflow_nor_turn_subnormal),
        cmocka_unit_test(cold_copies_total_three_caches_and_each_gets_its_turn),
        cmocka_unit_test(rows_are_shared_out_evenly_or_skewed),
        cmocka_unit_test(four_rows_share_one_pass_over_the_weights),
        cmocka_unit_test(a_weak_openblas_kernel_is_named_with_its_fix),
    };
    int64_t now = 0;
    struct blas *const blas = blas_open(&error);
    platform.blas = blas;
    platform.clock = &(struct clock){hurried_now, &now, NULL};
    const int failures =
        blas && topology_read(&topology, &error) ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    blas_close(blas);
    return failures;
}
