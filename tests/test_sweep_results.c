#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "features/fusion/winner.h"
#include "features/live/percentile.h"
#include "features/sweep/conclusions.h"
#include "features/sweep/figure.h"
#include "features/sweep/headline.h"
#include "features/sweep/order.h"
#include "features/sweep/spool.h"
#include "support/check.h"
#include "support/screen.h"
#include "support/words.h"

struct trial {
    struct options options;
    struct sweep_results results;
    struct case_result result;
};

static struct trial *trial_open(const char *arguments)
{
    struct trial *const trial = calloc(1, sizeof *trial);
    struct error error;
    require(trial);
    trial->options = words_parse(arguments);
    require(sweep_results_open(&trial->results, &trial->options.plan, &error));
    return trial;
}

static void trial_close(struct trial *trial)
{
    sweep_results_free(&trial->results);
    options_free(&trial->options);
    free(trial);
}

static struct case_result *measure(struct trial *trial, size_t index, double ns)
{
    struct case_spec spec;
    plan_case(&trial->options.plan, index, &spec);
    spec.index = index;
    result_init(&trial->result, &spec);
    stage_fill(&trial->result, ns);
    trial->result.phase = PHASE_DONE;
    trial->result.stop = STOP_PRECISE;
    return &trial->result;
}

static struct variant_result *row_of(struct case_result *result, const char *name)
{
    return &result->variants[result_named(result, name) - result->variants];
}

static struct estimate drawn(struct random *random, double least, double most)
{
    const double value = least + (most - least) * random_unit(random);
    const double reach = 1 + 0.1 * random_unit(random);
    return (struct estimate){value, value / reach, value * reach};
}

TEST(grid_indices_number_the_cases_as_the_plan_does)
{
    struct trial *const trial = trial_open("--workload merge,mixed,null,layer --rank 1,2,4 --batch "
                                           "3,9 --adapters 2,5 --dtype f32,bf16");
    assert_int_equal(trial->results.count, plan_count(&trial->options.plan));
    for (size_t i = 0; i < trial->results.count; i++) {
        const struct grid_index at = sweep_locate_case(&trial->results, i);
        const struct case_result *const result = measure(trial, i, 1000);
        const struct case_title title = case_title(result->workload, &result->problem);
        struct case_title phrase = sweep_case_title(&trial->results, &at, 1U << AXIS_ADAPTERS);
        assert_int_equal(sweep_case_number(&trial->results, &at), i);
        for (const char *part = strtok(phrase.text, ","); part; part = strtok(NULL, ","))
            assert_contains(title.text, part);
    }
    trial_close(trial);
}

TEST(a_stored_case_is_decided_as_the_whole_result_is)
{
    static const char *const names[] = {"fused", "separate", "merged"};
    struct trial *const trial = trial_open("--calls 1 --dtype f32,bf16");
    struct random random = {1};
    unsigned seen = 0;
    for (size_t i = 0; i < 2000; i++) {
        struct case_result *const result = measure(trial, i % 2, 1e5);
        const uint64_t calls = 1 + random_below(&random, 60);
        struct decision decision;
        row_of(result, "fused")->versus[VERSUS_UNFUSED].speedup = drawn(&random, 0.9, 1.2);
        row_of(result, "fused")->overhead = drawn(&random, 0.01, 0.1);
        result->merge_loss.worst = (struct merge_outcome){random_unit(&random), .kl = 0};
        sweep_add(&trial->results, result->index, result);
        decision_make(result, calls, &decision);
        const struct best_variant leader =
            best_variant_of(sweep_case(&trial->results, i % 2), calls);
        assert_int_equal(leader.kind == BEST_TOO_CLOSE, !!strstr(decision.headline, "CLOSE"));
        if (leader.kind == BEST_LOSSY_MERGE)
            assert_contains(decision.headline, "LOSSY");
        if (leader.kind == BEST_WIN)
            assert_string_equal(best_variant_name(&trial->results, leader), names[decision.choice]);
        if (best_variant_has_winner(leader))
            assert_true(leader.lead >= PRACTICAL_MARGIN);
        if (leader.kind == BEST_TIE)
            assert_true(decision.merging == MERGING_TIES && decision.choice != CHOICE_FUSE &&
                        decision.costs.way != WAY_LOSSY);
        if (decision.choice == CHOICE_MERGE)
            assert_near(leader.lead,
                        fmin(decision.total_ns[0], decision.total_ns[1]) / decision.total_ns[2] - 1,
                        1e-5);
        seen |= 1U << leader.kind;
    }
    assert_int_equal(seen, (1 << BEST_UNKNOWN) - 1);
    trial_close(trial);
}

TEST(a_stored_case_has_the_winner_of_the_whole_result)
{
    struct trial *const trial = trial_open("--workload forward --impl tuned,scalar");
    struct random random = {1};
    for (size_t i = 0; i < 2000; i++) {
        struct case_result *const result = measure(trial, 0, 1e5);
        for (size_t row = 1; row < result->row_count; row++) {
            const struct estimate speedup = drawn(&random, 0.8, 1.3);
            result->variants[row].versus[VERSUS_BASELINE] =
                (struct comparison){true, 0, speedup, paired_verdict(speedup), .rounds = speedup};
        }
        sweep_add(&trial->results, result->index, result);
        const struct winner winner = winner_find(result);
        const struct best_variant leader = best_variant_of(sweep_case(&trial->results, 0), 1);
        assert_int_equal(leader.kind != BEST_TOO_CLOSE, winner.is_clear);
        assert_int_equal(leader.kind == BEST_TIE, !!strstr(winner.headline, "A TIE"));
        if (leader.kind == BEST_WIN)
            require(leader.lead > 0 &&
                    text_starts_with(winner.headline, best_variant_name(&trial->results, leader)));
    }
    trial_close(trial);
}

TEST(related_rivals_are_ranked_by_their_rounds_and_others_by_their_whole_intervals)
{
    for (int are_related = 0; are_related < 2; are_related++) {
        struct trial *const trial =
            trial_open(are_related ? "--workload multi --impl separate,fused"
                                   : "--workload forward --impl tuned --plugin mine.so");
        struct case_result *const result = measure(trial, 0, 1e5);
        for (size_t row = 1; row < 3; row++) {
            const double value = row == 1 ? 1.5 : 1.59;
            result->variants[row].versus[VERSUS_BASELINE] =
                (struct comparison){true,
                                    0,
                                    {value, value / 1.06, value * 1.06},
                                    VERDICT_FASTER,
                                    .rounds = {value, value / 1.01, value * 1.01}};
        }
        sweep_add(&trial->results, result->index, result);
        assert_contains(winner_find(result).headline, are_related ? "fused WINS" : "mine LEADS");
        assert_int_equal(best_variant_of(sweep_case(&trial->results, 0), 1).kind,
                         are_related ? BEST_WIN : BEST_TOO_CLOSE);
        trial_close(trial);
    }
}

TEST(an_overhead_that_may_be_zero_or_over_the_limit_is_marked)
{
    static const struct {
        struct estimate overhead;
        const char *text;
    } cases[] = {{{-0.026, -0.06, 0.01}, "-2.6%?"},
                 {{0.07, 0.06, 0.08}, "7.0%"},
                 {{0.045, 0.04, 0.06}, "~4.5%"}};
    struct trial *const trial = trial_open("--impl base,fused --rank 1,2,4");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct case_result *const result = measure(trial, i, 1e5);
        row_of(result, "fused")->overhead = cases[i].overhead;
        sweep_add(&trial->results, i, result);
        const struct figure_basis basis = {sweep_primary(&trial->results), 1, 0.05};
        assert_string_equal(
            figure_text(FIGURE_OVERHEAD, sweep_case(&trial->results, i), basis).text,
            cases[i].text);
    }
    trial_close(trial);
}

static void assert_order_begins(const char *arguments, const char *expected)
{
    struct trial *const trial = trial_open(arguments);
    struct sweep_order order;
    struct remark text = {""};
    require(sweep_order_open(&order, &trial->results, &(struct error){""}));
    for (size_t turn = 0; turn < trial->results.count; turn++) {
        assert_int_equal(order.turn_of_case[order.case_at_turn[turn]], turn);
        SAY(&text, "%zu ", order.case_at_turn[turn]);
    }
    text.text[strlen(expected)] = '\0';
    assert_string_equal(text.text, expected);
    sweep_order_free(&order);
    trial_close(trial);
}

TEST(a_grid_is_measured_from_its_corners_inwards)
{
    assert_order_begins("--rank 1..256", "0 8 4 2 6 1 3 5 7 ");
    assert_order_begins("--rank 1..16 --batch 1..16", "0 4 20 24 2 10 14 22 12 1 3 ");
    assert_order_begins("--dtype f32,bf16,q8_0 --rank 1..4", "0 2 3 5 6 8 1 4 7 ");
    assert_order_begins("--workload null,merge --rank 1..4 --batch 1..4", "0 1 3 2 ");
}

enum { MOST_CASES = 9 };

/* Separate adds this much, and fused more, each give or take a tenth. NaN leaves a case out. */
static const char *headline_of(const char *arguments, const double *percents, size_t at_case)
{
    static struct remark headline;
    struct trial *const trial = trial_open(arguments);
    for (size_t i = 0; i < MOST_CASES && i < trial->results.count; i++) {
        struct case_result *const result = measure(trial, i, 1e5);
        const struct estimate overhead =
            estimate_times((struct estimate){1, 0.9, 1.1}, percents[i] / 100);
        row_of(result, "separate")->overhead = overhead;
        row_of(result, "fused")->overhead = estimate_times(overhead, 3);
        if (!isnan(percents[i]))
            sweep_add(&trial->results, i, result);
    }
    const struct sweep_slice slice = {
        sweep_locate_case(&trial->results, at_case),
        sweep_varies(&trial->results, AXIS_RANK) ? AXIS_RANK : AXIS_COUNT, AXIS_BATCH};
    headline = sweep_headline(&trial->results, (struct figure_basis){FASTER_VARIANT, 1, 0.05},
                              &slice, true);
    trial_close(trial);
    return headline.text;
}

TEST(the_headline_says_where_the_adapter_is_cheap)
{
    static const struct {
        double percents[MOST_CASES];
        const char *sentence;
    } maps[] = {
        {{1, 1, 1, 2, 8, 8, 9, 9, 9},
         "The adapter stays under 5% up to rank 8 at batch 1, but only up to rank 4 at batch 2 to "
         "4."},
        {{1, 1, 1, 2, 4.9, 2, 9, 9, 9},
         "The adapter stays under 5% up to about rank 8 at batch 1 to 4."},
        {{1, 1, 7, 2, 2, 2, 9, 9, 9},
         "The adapter stays under 5% up to rank 8 at batch 1 to 2, but at batch 4 even rank 4 adds "
         "more."},
        {{1, 1, 1, 2, 2, 2, 3, 4, 3},
         "The adapter stays under 5% throughout: the most is 4.0% (rank 16, batch 2)."},
        {{7, 5.1, 7, 8, 8, 8, 9, 9, 9},
         "The adapter seems to add over 5% throughout: the least is 5.1% (rank 4, batch 2)."},
        {{7, 7, 7, 1, 8, 8, 9, 9, 10},
         "The adapter stays under 5% in 1 of 9 cases, and adds up to 10.0% (rank 16, batch 4)."},
        {{1, NAN, NAN, NAN, NAN, NAN, 9, NAN, 9},
         "So far (3 of 9 cases), the adapter stays under 5% up to rank 4 at batch 1."},
        {{NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN},
         "Measuring where the adapter stays under 5%…"},
    };
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        assert_string_equal(headline_of("--rank 4..16 --batch 1..4", maps[i].percents, 0),
                            maps[i].sentence);
}

TEST(the_headline_keeps_to_its_slice_and_to_the_order_of_ranks)
{
    assert_string_equal(
        headline_of("--dim 64,128 --rank 16,4,8", (double[MOST_CASES]){1, 1, 1, 9, 1, 2}, 4),
        "At dim 128, the adapter stays under 5% up to rank 8 at batch 1.");
    assert_string_equal(
        headline_of("--batch 1,2", (double[MOST_CASES]){1, 9}, 0),
        "The adapter stays under 5% in 1 of 2 cases, and adds up to 9.0% (batch 2).");
}

static const char *findings_in(const struct trial *trial, size_t index)
{
    static char text[4096];
    const struct grid_index at = sweep_locate_case(&trial->results, index);
    struct conclusions findings;
    conclusions_of_sweep(&trial->results, (struct figure_basis){1, 1000, 0.05}, &at, AXIS_BATCH,
                         &findings);
    text[0] = '\0';
    for (size_t i = 0; i < findings.count; i++)
        text_append(text, sizeof text, "%s\n", findings.items[i].text);
    return text;
}

TEST(findings_tell_what_the_cases_show)
{
    struct trial *const trial =
        trial_open("--workload forward --impl tuned --rank 8,16 --batch 1..8");
    assert_string_equal(findings_in(trial, 0), "");
    for (size_t i = 0; i < 8; i++) {
        struct case_result *const result = measure(trial, i, i % 4 == 3 ? 11000 : 1100);
        const double speedup = i % 4 < 2 ? 2 + (double)i : 0.5 - (double)i / 100;
        result->variants[1].versus[VERSUS_BASELINE].speedup =
            (struct estimate){speedup, 0.99 * speedup, 1.01 * speedup};
        result->stop = i == 5 ? STOP_TIME : STOP_PRECISE;
        if (i == 7)
            result_fail(result, &(struct error){"too large"});
        sweep_add(&trial->results, result->index, result);
    }
    assert_string_equal(
        findings_in(trial, 0),
        "1 case (rank 16, batch 8) failed, wholly or in part: the warnings say why.\n"
        "1 case (rank 16, batch 2) stopped before settling: a longer --time narrows the "
        "intervals.\n"
        "Of 7 cases, tuned wins 4; openblas wins 3.\n"
        "At rank 8, tuned wins at batch 1 to 2, and openblas at 4 to 8.\n"
        "The speedup of tuned ranges from 0.440× (rank 16, batch 4) to 7.00× (rank 16, batch 2).\n"
        "At rank 8, tuned does the most rows a second at batch 4: 4.00M, or 4.00× as many as at "
        "batch 1.\n");
    trial_close(trial);
}

TEST(ten_thousand_cases_take_under_five_megabytes)
{
    struct trial *const trial = trial_open("--rank 1..100+1 --batch 1..100+1 --calls 1");
    assert_true(trial->results.count *
                    (sizeof(struct sweep_cell) + trial->results.stride * sizeof(struct sweep_row)) <
                5000000);
    trial_close(trial);
}

TEST(the_spool_gives_back_whole_results)
{
    struct trial *const trial = trial_open("--rank 1..64");
    struct spool spool = {0};
    struct case_result copy;
    struct error error;
    assert_false(spool_get(&spool, 0, &copy));
    require(spool_put(&spool, measure(trial, 5, 1000), &error));
    require(spool_put(&spool, measure(trial, 2, 7000), &error));
    assert_false(spool_get(&spool, 3, &copy) || spool_get(&spool, 6, &copy));
    require(spool_get(&spool, 5, &copy));
    assert_int_equal(copy.problem.rank, 32);
    assert_near(copy.variants[5].ns.median, 1000 / 1.5, 1e-9);
    spool_close(&spool);
    trial_close(trial);
}

TEST(a_tail_has_the_histograms_percentiles_and_ends_with_its_samples)
{
    static struct histogram histogram;
    static struct histogram_digest digest;
    for (int i = 1; i <= 400; i++)
        histogram_add(&histogram, 100.0 * i);
    histogram_digest(&histogram, &digest);
    assert_near(percentile_value(&digest, 2), 20000, 40);
    assert_near(percentile_value(&digest, 100), 39600, 80);
    assert_true(isnan(percentile_value(&digest, 1000)));
    assert_string_equal(percentile_name(2).text, "p50");
    assert_string_equal(percentile_name(200).text, "p99.5");
    assert_string_equal(percentile_name(1e4).text, "p99.99");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grid_indices_number_the_cases_as_the_plan_does),
        cmocka_unit_test(a_stored_case_is_decided_as_the_whole_result_is),
        cmocka_unit_test(a_stored_case_has_the_winner_of_the_whole_result),
        cmocka_unit_test(
            related_rivals_are_ranked_by_their_rounds_and_others_by_their_whole_intervals),
        cmocka_unit_test(an_overhead_that_may_be_zero_or_over_the_limit_is_marked),
        cmocka_unit_test(a_grid_is_measured_from_its_corners_inwards),
        cmocka_unit_test(the_headline_says_where_the_adapter_is_cheap),
        cmocka_unit_test(the_headline_keeps_to_its_slice_and_to_the_order_of_ranks),
        cmocka_unit_test(findings_tell_what_the_cases_show),
        cmocka_unit_test(ten_thousand_cases_take_under_five_megabytes),
        cmocka_unit_test(the_spool_gives_back_whole_results),
        cmocka_unit_test(a_tail_has_the_histograms_percentiles_and_ends_with_its_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
