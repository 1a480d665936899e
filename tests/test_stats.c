#include "base/random.h"
#include "stats/cv_rule.h"
#include "stats/moments.h"
#include "stats/paired.h"
#include "stats/trace.h"
#include "stats/welch.h"
#include "support/check.h"
#include "support/files.h"

static json_t *scipy;
static struct histogram histogram;
static struct paired paired;

static double number(const json_t *object, const char *key)
{
    require(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

/* Also leaves the values in `histogram`. */
static struct moments read_values(const json_t *object, const char *key)
{
    const json_t *const values = json_object_get(object, key);
    struct moments moments = {0};
    memset(&histogram, 0, sizeof histogram);
    for (size_t i = 0; i < json_array_size(values); i++) {
        moments_add(&moments, json_number_value(json_array_get(values, i)));
        histogram_add(&histogram, json_number_value(json_array_get(values, i)));
    }
    return moments;
}

TEST(summary_agrees_with_scipy)
{
    const json_t *const summary = json_object_get(scipy, "summary");
    const struct moments moments = read_values(summary, "values");
    assert_near(moments.mean, number(summary, "mean"), 1e-9);
    assert_near(moments_stddev(&moments), number(summary, "stddev"), 1e-9);
    assert_near(moments_cv(&moments), number(summary, "cv"), 1e-12);
    assert_near(histogram_mad(&histogram) / number(summary, "mad"), 1, 0.01);
    assert_near(histogram_percentile(&histogram, 500) / number(summary, "p50"), 1, 0.001);
    assert_near(histogram_percentile(&histogram, 900) / number(summary, "p90"), 1, 0.001);
    assert_near(histogram_percentile(&histogram, 950) / number(summary, "p95"), 1, 0.001);
    assert_near(histogram_percentile(&histogram, 990) / number(summary, "p99"), 1, 0.001);
    assert_near(histogram.max, number(summary, "p99.9"), 0);
    assert_int_equal(histogram_outliers(&histogram), 2); /* 6402 and 7055 */

    const json_t *const large = json_object_get(scipy, "large_values");
    const struct moments large_moments = read_values(large, "values");
    assert_near(moments_stddev(&large_moments), number(large, "stddev"), 1e-6);
}

static struct uncertain mean_of(struct moments moments)
{
    const double count = (double)moments.count;
    return (struct uncertain){moments.mean, pow(moments_stddev(&moments), 2) / count, count - 1};
}

TEST(welch_agrees_with_scipy)
{
    const json_t *const trials = json_object_get(scipy, "welch");
    assert_int_equal(json_array_size(trials), 3);
    for (size_t i = 0; i < json_array_size(trials); i++) {
        const json_t *const trial = json_array_get(trials, i);
        const struct uncertain welch =
            welch_difference(mean_of(read_values(trial, "a")), mean_of(read_values(trial, "b")));
        const double t = welch.value / sqrt(welch.variance);
        assert_near(t, number(trial, "t"), 1e-9);
        assert_near(welch.degrees_of_freedom, number(trial, "df"), 1e-9);
        assert_near(welch_critical_t(number(trial, "p"), welch.degrees_of_freedom) / fabs(t), 1,
                    2e-6);
    }
}

TEST(interval_ranks_agree_with_the_fixture)
{
    const char *key;
    json_t *ranks;
    json_object_foreach(json_object_get(scipy, "interval_ranks"), key, ranks)
    {
        const uint64_t count = strtoull(key, NULL, 10), rank = paired_interval_rank(count);
        assert_int_equal(rank, json_integer_value(json_array_get(ranks, 0)));
        if (rank > 0)
            assert_int_equal(count + 1 - rank, json_integer_value(json_array_get(ranks, 1)));
    }
    assert_int_equal(paired_interval_rank(PAIRED_MIN_ROUNDS), 1);
}

TEST(tail_percentiles_need_enough_samples)
{
    memset(&histogram, 0, sizeof histogram);
    assert_true(isnan(histogram_percentile(&histogram, 500)));
    for (int count = 1; count <= 1000; count++) {
        histogram_add(&histogram, count);
        assert_int_equal(!isnan(histogram_percentile(&histogram, 990)), count >= 100);
        assert_int_equal(!isnan(histogram_percentile(&histogram, 999)), count >= 1000);
    }
    assert_near(histogram_percentile(&histogram, 999), 999, 1);
}

TEST(a_digest_keeps_every_sample_and_a_fine_body)
{
    static struct histogram_digest digest;
    struct random random = {1};
    memset(&histogram, 0, sizeof histogram);
    for (int i = 0; i < 1000000; i++)
        histogram_add(&histogram, 1000 * pow(i % 200 ? 1.1 : 1e6, random_unit(&random)));
    histogram_digest(&histogram, &digest);

    uint64_t samples = 0;
    for (size_t i = 0; i < digest.count; i++) {
        samples += digest.bins[i].samples;
        assert_true(i == 0 || digest.bins[i].low >= digest.bins[i - 1].high);
    }
    assert_int_equal(samples, 1000000);
    assert_true(digest.bins[1].high / digest.bins[1].low < 1.002f);
}

TEST(the_interval_runs_between_the_right_ratios)
{
    memset(&paired, 0, sizeof paired);
    for (int i = 0; i < 20; i++) {
        assert_int_equal(!isnan(paired_speedup(&paired, true).rounds.low), i >= PAIRED_MIN_ROUNDS);
        paired_add(&paired, 91 + i * 7 % 20, 100);
    }
    const struct estimate speedup = paired_speedup(&paired, true).rounds;
    assert_near(speedup.value, sqrt(1.00 * 1.01), 1e-4);
    assert_near(speedup.low, 0.94, 2e-4);
    assert_near(speedup.high, 1.07, 2e-4);
    assert_true(speedup.low <= 0.94 && speedup.high >= 1.07);
}

TEST(the_interval_is_valid_when_checked_after_every_round)
{
    struct random random = {2};
    int misses = 0;
    for (int run = 0; run < 200; run++) {
        memset(&paired, 0, sizeof paired);
        bool missed = false;
        for (int round = 0; round < 300 && !missed; round++) {
            paired_add(&paired, 1 + random_unit(&random), 1 + random_unit(&random));
            const struct estimate speedup = paired_speedup(&paired, true).rounds;
            missed = speedup.low > 1 || speedup.high < 1;
        }
        misses += missed;
    }
    assert_in_range(misses, 0, 10);
}

TEST(verdicts_respect_the_margin)
{
    assert_int_equal(paired_verdict((struct estimate){1.05, 1.031, 1.07}), VERDICT_FASTER);
    assert_int_equal(paired_verdict((struct estimate){0.95, 0.93, 0.97}), VERDICT_SLOWER);
    assert_int_equal(paired_verdict((struct estimate){1.02, 1.01, 1.029}), VERDICT_SAME);
    assert_int_equal(paired_verdict((struct estimate){1.04, 1.02, 1.05}), VERDICT_INCONCLUSIVE);
    assert_int_equal(paired_verdict(UNKNOWN_ESTIMATE), VERDICT_INCONCLUSIVE);
    assert_false(
        paired_is_settled((struct paired_speedup){{1.10, 1.06, 1.14}, {1.10, 1.06, 1.14}}));
    assert_true(paired_is_settled((struct paired_speedup){{2.00, 1.92, 2.08}, {2.00, 1.8, 2.2}}));
    assert_false(
        paired_is_settled((struct paired_speedup){{1.03, 1.02, 1.04}, {1.03, 1.02, 1.04}}));
    assert_true(paired_is_settled((struct paired_speedup){{1.03, 1.02, 1.04}, {1.03, 0.98, 1.08}}));
}

TEST(cv_needs_disjoint_quiet_windows_in_a_row)
{
    const struct cv_rule rule = {.min_samples = 100, .window = 50, .streak = 3, .target = 0.05};
    struct cv_tracker quiet = {0}, spiked = {0};
    for (int count = 1; count <= 400; count++) {
        cv_tracker_add(&quiet, &rule, 100 + count % 2);
        cv_tracker_add(&spiked, &rule, count == 170 || count == 390 ? 1000 : 100);
        assert_int_equal(quiet.converged, count >= 200);
        assert_int_equal(spiked.converged, count >= 350);
    }
    assert_int_equal(spiked.streak, 0);
}

TEST(a_trace_spans_the_whole_run)
{
    static struct trace trace;
    for (int i = 0; i < 100000; i++) {
        trace_add(&trace, i, (struct estimate){2.0 * i, NAN, NAN});
        assert_near(trace.points[trace.count - 1].seconds, i, 0);
    }
    assert_in_range(trace.count, TRACE_POINTS / 2, TRACE_POINTS);
    for (size_t i = 0; i + 1 < trace.count; i++) {
        assert_near(trace.points[i].seconds, (double)i * 512, 0);
        assert_near(trace.points[i].value, (double)i * 1024, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(summary_agrees_with_scipy),
        cmocka_unit_test(welch_agrees_with_scipy),
        cmocka_unit_test(interval_ranks_agree_with_the_fixture),
        cmocka_unit_test(tail_percentiles_need_enough_samples),
        cmocka_unit_test(a_digest_keeps_every_sample_and_a_fine_body),
        cmocka_unit_test(the_interval_runs_between_the_right_ratios),
        cmocka_unit_test(the_interval_is_valid_when_checked_after_every_round),
        cmocka_unit_test(verdicts_respect_the_margin),
        cmocka_unit_test(cv_needs_disjoint_quiet_windows_in_a_row),
        cmocka_unit_test(a_trace_spans_the_whole_run),
    };
    scipy = fixture_load("statistics.json");
    const int status = cmocka_run_group_tests(tests, NULL, NULL);
    json_decref(scipy);
    return status;
}
