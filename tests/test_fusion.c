#include "advice/fusion/fusion.h"
#include "advice/fusion/loss.h"
#include "support/check.h"
#include "support/words.h"
#include "workloads/merge_loss.h"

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
                        "Fusing pays: +16.0% (+13.0 to +19.0) is clear of the 12% threshold.");

    fuser.rules.threshold = 0.15;
    measure(fuser_agenda(&fuser), 1, 0.13, 0.19);
    assert_int_equal(fuser.last.choice, CHOICE_UNDECIDED);
    experience_free(&experience);
    options_free(&options);
}

static struct merge_loss lose(enum dtype dtype, double size)
{
    enum { SIDE = 256, RANK = 4 };
    static float factor[SIDE * RANK];
    const struct problem problem = {SIDE, SIDE, RANK, .dtype = dtype, .details.adapter_size = size};
    struct arena arena = {0};
    struct merge_trial trial;
    for (size_t i = 0; i < (size_t)SIDE * RANK; i++)
        factor[i] = sinf((float)(i * i % 1009));
    merge_trial_lay_out(&trial, &problem, &arena);
    require(arena_map(&arena, &(struct error){""}));
    merge_trial_lay_out(&trial, &problem, &arena);
    const struct merge_loss loss = merge_trial_run(
        &trial, &(struct reference_adapter){row_major(factor, SIDE), row_major(factor, RANK), 2},
        false);
    arena_unmap(&arena);
    return loss;
}

TEST(a_small_adapter_is_rounded_away_and_a_large_one_survives)
{
    const struct merge_loss fine = lose(DTYPE_BF16, 0), tiny = lose(DTYPE_Q4_0, 0.01),
                            large = lose(DTYPE_Q4_0, 0.5);
    assert_near(fine.survival, 1, 0.005);
    assert_true(fine.size == ASSUMED_ADAPTER_SIZE && loss_is_acceptable(&fine, DTYPE_BF16));

    /* What is lost is the adapter itself, and logits that err by e differ by e² / 2 nats. */
    assert_true(tiny.survival < 0.1 && !loss_is_acceptable(&tiny, DTYPE_Q4_0));
    assert_near(log(tiny.kl / (0.01 * 0.01 / 2)), 0, log(2));
    assert_contains(loss_describe(&tiny, DTYPE_Q4_0).text, "too little");

    /* Q4_0's step is about 0.3 deviations, so rounding errs by 0.3 / √12 of the merged weights. */
    assert_near(large.survival, 1, 0.02);
    assert_near(large.noise, 0.087 * hypot(1, 0.5) / 0.5, 0.03);
    assert_true(loss_is_acceptable(&large, DTYPE_Q4_0));
    assert_false(loss_is_acceptable(&(struct merge_loss){1, .kl = 0.011}, DTYPE_Q8_0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_prediction_rests_on_its_own_operation_within_a_factor_of_two),
        cmocka_unit_test(experience_is_bounded_and_knows_how_wrong_it_was),
        cmocka_unit_test(the_whole_interval_must_clear_a_threshold_that_follows_the_size),
        cmocka_unit_test(a_small_adapter_is_rounded_away_and_a_large_one_survives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
