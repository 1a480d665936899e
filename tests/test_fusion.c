#include "advice/fusion/fusion.h"
#include "support/check.h"
#include "support/words.h"

static const struct operation relu = {"relu-add", .threads = 1};
static const struct fusion_rules usual = {NAN, 0.1, .calls = 1000};
static struct case_result result;

static void learn(struct experience *experience, struct operation operation, double size,
                  double benefit)
{
    assert_true(experience_add(experience,
                               &(struct fusion_record){operation, size, benefit, NAN, 0},
                               &(struct error){""}));
}

TEST(a_prediction_rests_on_its_own_operation_within_a_factor_of_two)
{
    struct experience experience = {0};
    learn(&experience, relu, 499, 0.9);
    learn(&experience, relu, 2001, 0.9);
    learn(&experience, (struct operation){"add-mul", .threads = 1}, 1000, 0.9);
    learn(&experience, (struct operation){"relu-add", .cache = CACHE_COLD, .threads = 1}, 1000,
          0.9);
    learn(&experience, (struct operation){"relu-add", .threads = 1, .rank = 4}, 1000, 0.9);
    assert_true(experience_add(&experience, &(struct fusion_record){relu, 1000, 0.9, NAN, 2},
                               &(struct error){""}));
    assert_int_equal(experience_predict(&experience, &relu, 1000, 0.1).records, 0);
    assert_near(experience_predict(&experience, &relu, 1000, 0.1).benefit, 0.2, 0);

    learn(&experience, relu, 1000, 0.5);
    learn(&experience, relu, 2000, -0.1);
    const double near = 0.9 / 0.1, far = 1 / 1.1;
    assert_near(experience_predict(&experience, &relu, 1000, 0.1).benefit,
                (0.5 * near - 0.1 * far) / (near + far), 1e-12);
    assert_near(experience_predict(&experience, &relu, 1000, 1).benefit, -0.1, 1e-12);
    experience_free(&experience);
}

TEST(experience_is_bounded_and_knows_how_wrong_it_was)
{
    struct experience experience = {0};
    learn(&experience, (struct operation){"add-mul", .threads = 1}, 1, 0);
    for (int i = 0; i < EXPERIENCE_RECORDS_KEPT + 50; i++)
        assert_true(experience_add(&experience,
                                   &(struct fusion_record){relu, 8, 0.3, i % 3 ? 0.25 : 0.9, 0},
                                   &(struct error){""}));
    assert_int_equal(experience.count, EXPERIENCE_RECORDS_KEPT + 1);
    assert_string_equal(experience.records[0].operation.workload, "add-mul");
    assert_int_equal(experience_predict(&experience, &relu, 8, 0.01).records, 100);
    assert_near(experience_track_record(&experience, &relu).median_error, 0.05, 1e-12);
    experience_free(&experience);
}

static void measure(struct agenda agenda, size_t index, double low, double high)
{
    struct case_spec spec;
    agenda_case(&agenda, index, &spec);
    result_init(&result, &spec);
    result.variants[1].versus[VERSUS_UNFUSED].speedup =
        (struct estimate){2 / (2 - low - high), 1 / (1 - low), 1 / (1 - high)};
    agenda.take(agenda.context, &result);
}

TEST(the_whole_interval_must_clear_a_threshold_that_follows_the_size)
{
    struct options options = words_parse("--workload sigmoid-mul --dim 10000,10001");
    struct experience experience = {0};
    struct fuser fuser = {&options.plan, usual, .experience = &experience};
    measure(fuser_agenda(&fuser), 0, 0.13, 0.17);
    assert_near(fuser.last.threshold, 0.18, 1e-12);
    assert_int_equal(fuser.last.choice, CHOICE_SEPARATE);
    assert_true(isnan(experience.records[0].predicted));

    measure(fuser_agenda(&fuser), 1, 0.13, 0.19);
    assert_int_equal(fuser.last.choice, CHOICE_FUSE);
    assert_near(experience.records[1].predicted, 0.15, 1e-12);
    assert_string_equal(fuser.last.reason,
                        "Fusing pays: +16.0% (+13.0 to +19.0) clears the 12% threshold.");

    fuser.rules.threshold = 0.15;
    measure(fuser_agenda(&fuser), 1, 0.13, 0.19);
    assert_int_equal(fuser.last.choice, CHOICE_UNDECIDED);
    experience_free(&experience);
    options_free(&options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_prediction_rests_on_its_own_operation_within_a_factor_of_two),
        cmocka_unit_test(experience_is_bounded_and_knows_how_wrong_it_was),
        cmocka_unit_test(the_whole_interval_must_clear_a_threshold_that_follows_the_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
