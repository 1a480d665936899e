/* --device cuda through the real engine, on a module that stands in for the card. */
#include "support/check.h"

#include "base/sizes.h"
#include "base/text.h"
#include "engine/case_runner.h"
#include "gpu_stand_in.h"
#include "resolve/resolve.h"
#include "workloads/providers/cuda/gpu_module.h"

enum { MOST_CASES = 16, MOST_WORDS = 32 };

static struct case_result results[MOST_CASES];

static void stand_in(const char *fault)
{
    setenv(GPU_MODULE_VARIABLE, STAND_IN_PATH, true);
    setenv(STAND_IN_FAULT, fault, true);
}

/* Fills `results`, and returns their number. */
static size_t measure(const char *fault, const char *arguments)
{
    char line[256], *words[MOST_WORDS], *rest;
    int word_count = 0;
    text_format(line, sizeof line, "--device cuda --dim 37x21 --time 10ms %s", arguments);
    for (char *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        words[word_count++] = word;
    stand_in(fault);

    struct options options;
    struct error error;
    require(options_from_argv(FOR_RUN, word_count, words, &options, &error));
    struct engine *const engine = engine_open(&options.engine, &error);
    require(engine);
    struct case_queue queue = {.cases = plan_cases(&options.plan)};
    struct case_runner *const runner = case_runner_open(engine, &error);
    const size_t count = plan_count(&options.plan);
    require(runner && count <= MOST_CASES);
    for (size_t done = 0; done < count;) {
        case_runner_feed(runner, &queue);
        const struct case_result *const result = case_runner_await(runner, -1);
        if (result)
            results[done++] = *result;
    }
    case_runner_close(runner);
    engine_close(engine);
    options_free(&options);
    return count;
}

static const struct variant_result *last_row(const struct case_result *result)
{
    return &result->variants[result->row_count - 1];
}

TEST(every_workload_is_verified_then_timed_by_the_device)
{
    const size_t count = measure(
        "", "--workload forward,layer,mixed,merge --dtype f32,bf16 --rank 3 --batch 11 --alpha 9");
    assert_int_equal(count, 8);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < results[i].row_count; j++) {
            const struct variant_result *const row = &results[i].variants[j];
            assert_false(row->failed);
            assert_true(row->rel_error < (results[i].problem.dtype == DTYPE_F32 ? 1e-5 : 8e-3));
            assert_near(row->ns.mean, j ? STAND_IN_OTHER_NS : STAND_IN_CUBLAS_NS, 1e-6);
        }
}

TEST(a_graph_holds_enough_calls_to_hide_the_events)
{
    measure("", "--workload forward --launch single,graph");
    assert_int_equal(last_row(&results[0])->calls_per_sample, 1);
    assert_int_equal(last_row(&results[1])->calls_per_sample,
                     50 * STAND_IN_TIMER_NS / STAND_IN_OTHER_NS);
}

TEST(rows_name_their_kernel_and_count_only_the_adapters_in_use)
{
    measure("", "--workload forward,mixed --dtype bf16 --rank 2 --batch 3 --adapters 5");
    assert_string_equal(results[0].variants[0].facts.kernel, "one");
    assert_string_equal(last_row(&results[0])->facts.kernel, "two occ25%");
    const struct variant_facts *const mixed = &last_row(&results[1])->facts;
    assert_near(mixed->flops, 2 * 3 * 2 * (37 + 21), 0);
    assert_near(mixed->read_bytes + mixed->written_bytes,
                2 * (3 * 2 * (37 + 21) + 3 * (37 + 2 * 21)), 0);
}

TEST(a_wrong_kernel_gets_no_timing)
{
    const char *const trials[][2] = {
        {"unwritten", "--workload layer --impl fused"},
        {"first-adapter", "--workload mixed --batch 4"},
        {"one-wrong", "--workload merge --dtype bf16 --dim 2048 --rank 1"},
    };
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        measure(trials[i][0], trials[i][1]);
        assert_false(results[0].variants[0].failed);
        assert_contains(last_row(&results[0])->error.message, "wrong result");
        assert_int_equal(last_row(&results[0])->samples, 0);
    }
}

TEST(a_fault_of_the_card_costs_only_what_it_touches)
{
    measure("memory", "--workload forward --rank 2,8,3");
    assert_int_equal(results[1].stop, STOP_ERROR);
    assert_contains(results[1].error.message, "out of GPU memory");
    assert_true(last_row(&results[0])->samples > 0 && last_row(&results[2])->samples > 0);

    measure("no-cublas", "--workload mixed");
    assert_contains(results[0].variants[1].error.message, "cuBLAS failed");
    assert_true(last_row(&results[0])->samples > 0);

    measure("lost", "--workload forward");
    assert_int_equal(results[0].stop, STOP_ERROR);
    assert_contains(results[0].error.message, "cannot finish the work on the GPU");
}

TEST(the_card_labels_the_rows)
{
    struct device_facts facts;
    struct error error;
    stand_in("");
    require(gpu_describe(&facts, &error));
    assert_string_equal(facts.processor, "Stand-in GPU");
    assert_string_equal(facts.blas, "cuBLAS 1.2.3");
    assert_string_equal(facts.blas_core, "sm_90");
}

TEST(what_is_missing_is_named)
{
    const char *const trials[][2] = {
        {STAND_IN_PATH, "no NVIDIA GPU is visible"},
        {"./no-such-module.so", "cannot load the GPU module (./no-such-module.so"},
        {"libm.so.6", "is not this version's GPU module"},
    };
    stand_in("no-card");
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        struct device_facts facts;
        struct error error;
        setenv(GPU_MODULE_VARIABLE, trials[i][0], true);
        assert_false(gpu_describe(&facts, &error));
        assert_contains(error.message, trials[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_workload_is_verified_then_timed_by_the_device),
        cmocka_unit_test(a_graph_holds_enough_calls_to_hide_the_events),
        cmocka_unit_test(rows_name_their_kernel_and_count_only_the_adapters_in_use),
        cmocka_unit_test(a_wrong_kernel_gets_no_timing),
        cmocka_unit_test(a_fault_of_the_card_costs_only_what_it_touches),
        cmocka_unit_test(the_card_labels_the_rows),
        cmocka_unit_test(what_is_missing_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
