#include "features/fusion/fusion.h"
#include "support/check.h"
#include "support/words.h"

static const struct fusion_key relu = {.of = {"relu-add", .threads = 1}};
static const struct fusion_rules usual = {NAN, 0.1, .calls = 1000};
static struct case_result result;

static void learn(struct fusion_history *history, struct fusion_key key, double size,
                  double benefit)
{
    assert_true(fusion_history_add(history, &(struct fusion_record){key, size, benefit, NAN, 0},
                                   &(struct error){""}));
}

TEST(a_prediction_rests_on_its_own_operation_within_a_factor_of_two)
{
    struct fusion_history history = {0};
    learn(&history, relu, 499, 0.9);
    learn(&history, relu, 2001, 0.9);
    learn(&history, (struct fusion_key){.of = {"add-mul", .threads = 1}}, 1000, 0.9);
    learn(&history, (struct fusion_key){.of = {"relu-add", .cache = CACHE_COLD, .threads = 1}},
          1000, 0.9);
    learn(&history, (struct fusion_key){.of = {"relu-add", .threads = 1, .rank = 4}}, 1000, 0.9);
    assert_true(fusion_history_add(&history, &(struct fusion_record){relu, 1000, 0.9, NAN, 2},
                                   &(struct error){""}));
    assert_int_equal(fusion_history_predict(&history, &relu, 1000, 0.1).records, 0);
    assert_near(fusion_history_predict(&history, &relu, 1000, 0.1).benefit, 0.2, 0);

    learn(&history, relu, 1000, 0.5);
    learn(&history, relu, 2000, -0.1);
    const double near = 0.9 / 0.1, far = 1 / 1.1;
    assert_near(fusion_history_predict(&history, &relu, 1000, 0.1).benefit,
                (0.5 * near - 0.1 * far) / (near + far), 1e-12);
    assert_near(fusion_history_predict(&history, &relu, 1000, 1).benefit, -0.1, 1e-12);
    fusion_history_free(&history);
}

TEST(fusion_history_is_bounded_and_knows_how_wrong_it_was)
{
    struct fusion_history history = {0};
    learn(&history, (struct fusion_key){.of = {"add-mul", .threads = 1}}, 1, 0);
    for (int i = 0; i < FUSION_RECORDS_KEPT + 50; i++)
        assert_true(fusion_history_add(&history,
                                       &(struct fusion_record){relu, 8, 0.3, i % 3 ? 0.25 : 0.9, 0},
                                       &(struct error){""}));
    assert_int_equal(history.count, FUSION_RECORDS_KEPT + 1);
    assert_string_equal(history.records[0].key.of.workload, "add-mul");
    assert_int_equal(fusion_history_predict(&history, &relu, 8, 0.01).records, 100);
    assert_near(fusion_history_accuracy(&history).median_error, 0.05, 1e-12);
    fusion_history_free(&history);
}

static void measure(struct case_source cases, size_t index, double low, double high)
{
    struct case_spec spec;
    case_source_get(&cases, index, &spec);
    result_init(&result, &spec);
    result.variants[1].versus[VERSUS_UNFUSED].speedup =
        (struct estimate){2 / (2 - low - high), 1 / (1 - low), 1 / (1 - high)};
    cases.take(cases.context, &result);
}

TEST(the_whole_interval_must_clear_a_threshold_that_follows_the_size)
{
    struct options options = words_parse("--workload sigmoid-mul --dim 10000,10001");
    struct fusion_history history = {0};
    struct fusion_run run = {&options.plan, usual, .history = &history};
    measure(fusion_run_cases(&run), 0, 0.13, 0.17);
    assert_near(run.last.threshold, 0.18, 1e-12);
    assert_int_equal(run.last.choice, CHOICE_SEPARATE);
    assert_true(isnan(history.records[0].predicted));

    measure(fusion_run_cases(&run), 1, 0.13, 0.19);
    assert_int_equal(run.last.choice, CHOICE_FUSE);
    assert_near(history.records[1].predicted, 0.15, 1e-12);
    assert_string_equal(run.last.reason,
                        "Fusing pays: it saves 16.0% (13.0 to 19.0), and 12% is enough.");

    run.rules.threshold = 0.15;
    measure(fusion_run_cases(&run), 1, 0.13, 0.19);
    assert_int_equal(run.last.choice, CHOICE_UNDECIDED);
    fusion_history_free(&history);
    options_free(&options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_prediction_rests_on_its_own_operation_within_a_factor_of_two),
        cmocka_unit_test(fusion_history_is_bounded_and_knows_how_wrong_it_was),
        cmocka_unit_test(the_whole_interval_must_clear_a_threshold_that_follows_the_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
