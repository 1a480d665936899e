#include "base/sizes.h"
#include "support/check.h"
#include "support/words.h"
#include "workloads/catalog.h"
#include "workloads/instance.h"
#include "workloads/ops/pointwise.h"
#include "workloads/verify/pointwise_reference.h"

static const struct platform platform = {.clock = &system_clock, .cache_bytes = 256 * KIB};

TEST(the_reference_gives_answers_worked_by_hand)
{
    static const float x[] = {1, -2, 3, 7}, y[] = {2, 1, -1, 0.5f}, z[] = {4, 5, -2, 1};
    static const float gamma[] = {2, 3}, beta[] = {10, 20}, mean[] = {-1, 4}, variance[] = {4, 9};
    static const double answers[POINTWISE_COUNT][4] = {
        [POINTWISE_RELU_ADD] = {3, 0, 2, 7.5},
        [POINTWISE_ADD_MUL] = {12, -5, -4, 7.5},
        [POINTWISE_MUL_ADD] = {6, 3, -5, 4.5},
        [POINTWISE_SIGMOID_MUL] = {1.462117, 0.119203, -0.952574, 0.499544},
        [POINTWISE_TANH_SCALE] = {1.523188, -1.928055, 1.990110, 1.999997},
        [POINTWISE_ADD_RELU_MUL] = {12, 0, -4, 7.5},
        [POINTWISE_BATCH_NORM] = {11.999998, 14.000003, 13.999995, 22.999998},
        [POINTWISE_LAYER_NORM] = {11.999996, 17.000007, 8.000002, 22.999996},
    };
    for (enum pointwise_operation operation = 0; operation < POINTWISE_COUNT; operation++) {
        double actual[4];
        pointwise_reference(
            &(struct pointwise){operation, 2, 2, NULL, x, y, z, gamma, beta, mean, variance, 2},
            actual);
        for (size_t i = 0; i < COUNT_OF(actual); i++)
            assert_near(actual[i], answers[operation][i], 1e-6);
    }
}

static struct case_spec last_case(const char *line, size_t count)
{
    struct options options = words_parse(line);
    struct case_spec spec;
    assert_int_equal(plan_count(&options.plan), count);
    plan_case(&options.plan, count - 1, &spec);
    options_free(&options);
    return spec;
}

TEST(rank_and_the_input_size_play_no_part)
{
    const struct case_spec spec =
        last_case("--workload forward,relu-add --dim 8x24 --rank 1,2,4 --batch 3,5", 6 + 2);
    assert_string_equal(case_title(spec.workload, &spec.problem).text,
                        "relu-add 24, batch 5, f32, warm");
    assert_int_equal(pointwise_elements(&spec.problem), 120);
    assert_int_equal(spec.problem.rank, 0);
    assert_int_equal(spec.variant_count, 2);
    assert_string_equal(spec.variants[0].name, "separate");
    assert_string_equal(spec.variants[1].unfused->name, "separate");
}

TEST(each_has_a_threshold_and_saves_passes)
{
    size_t count = 0;
    for (size_t i = 0; i < catalog_count(DEVICE_CPU); i++) {
        const struct workload *const workload = catalog_at(DEVICE_CPU, i);
        const struct pointwise_fusion *const fusion = pointwise_fusion_of(workload);
        assert_int_equal(fusion != NULL, workload->is_pointwise);
        count +=
            fusion && fusion->threshold >= 0.1 && fusion->fused_passes < fusion->separate_passes;
    }
    assert_int_equal(count, POINTWISE_COUNT);
}

/* Returns the bytes that it mapped. */
static size_t verify_all(const char *line, struct variant_facts *facts)
{
    const struct case_spec spec = last_case(line, 1);
    const struct setup setup = {&platform, &spec.problem, spec.variants, spec.variant_count,
                                .real = &spec.real};
    struct instance instance;
    struct error error;
    require(instance_open(&instance, spec.workload, &setup, &error));
    for (size_t i = 0; i < spec.variant_count; i++) {
        double rel_error;
        require(instance_verify(&instance, &spec.variants[i], facts, &rel_error, &error));
    }
    const size_t bytes = instance.arena.used;
    instance_close(&instance);
    return bytes;
}

TEST(work_and_memory_are_counted)
{
    struct variant_facts facts;
    verify_all("--workload add-relu-mul --dim 7x100 --batch 3", &facts);
    assert_true(facts.flops == 900 && facts.read_bytes == 3600 && facts.written_bytes == 1200);
    assert_true(facts.parameters == 0 && facts_state_bytes(&facts) == 0);
    verify_all("--workload batch-norm --dim 100 --batch 3", &facts);
    assert_true(facts.read_bytes == 1200 + 4 * 400 && facts.activation_bytes == 4000);
}

TEST(cold_mode_rotates_all_that_is_read)
{
    struct variant_facts facts;
    assert_true(verify_all("--workload layer-norm --dim 100", &facts) < platform.cache_bytes);
    assert_true(verify_all("--workload layer-norm --dim 100 --cache cold", &facts) >=
                3 * platform.cache_bytes);
    assert_true(facts_rotated_bytes(&facts) >= facts.read_bytes);
}

TEST(very_long_and_very_short_rows_verify)
{
    struct variant_facts facts;
    verify_all("--workload layer-norm --dim 1048576", &facts);
    verify_all("--workload layer-norm --dim 2 --batch 65536", &facts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_gives_answers_worked_by_hand),
        cmocka_unit_test(rank_and_the_input_size_play_no_part),
        cmocka_unit_test(each_has_a_threshold_and_saves_passes),
        cmocka_unit_test(work_and_memory_are_counted),
        cmocka_unit_test(cold_mode_rotates_all_that_is_read),
        cmocka_unit_test(very_long_and_very_short_rows_verify),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
