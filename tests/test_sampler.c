#include <signal.h>

#include "base/sizes.h"
#include "support/check.h"
#include "support/simulation.h"

#define CALL_NS 100e3

static struct simulation machine;

static const struct case_result *run(double (*call_ns)(struct simulation *, size_t))
{
    simulation_init(&machine, 1, call_ns);
    return simulation_run(&machine);
}

static struct comparison second_against_first(void)
{
    return machine.snapshot.result.variants[1].versus[VERSUS_BASELINE];
}

static int count_verdicts(double (*call_ns)(struct simulation *, size_t), enum verdict verdict)
{
    int count = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        simulation_init(&machine, seed, call_ns);
        simulation_run(&machine);
        count += second_against_first().verdict == verdict;
    }
    return count;
}

static double steady(struct simulation *simulation, size_t variant)
{
    (void)variant;
    return CALL_NS * simulation_noise(simulation, 0.02);
}

static double six_percent_gap(struct simulation *simulation, size_t variant)
{
    return CALL_NS * (variant ? 1.06 : 1) * simulation_noise(simulation, 0.2);
}

TEST(a_known_gap_is_found_and_sized)
{
    assert_int_equal(count_verdicts(six_percent_gap, VERDICT_SLOWER), 40);
    const struct case_result *const result = run(six_percent_gap);
    const struct estimate speedup = second_against_first().speedup;
    assert_int_equal(result->stop, STOP_PRECISE);
    assert_true(speedup.low <= 1 / 1.06 && 1 / 1.06 <= speedup.high);
    assert_true(estimate_spread(speedup) <= 0.02);
    assert_near(result->variants[1].overhead.value, 0.06, 0.02);
    assert_near(result->variants[0].gflops, 10, 0.3);
}

static double spiky(struct simulation *simulation, size_t variant)
{
    return steady(simulation, variant) * (random_below(&simulation->random, 200) == 0 ? 50 : 1);
}

TEST(spikes_are_counted_and_move_neither_median_nor_verdict)
{
    assert_int_equal(count_verdicts(spiky, VERDICT_SAME), 40);
    simulation_init(&machine, 1, spiky);
    machine.spec.rules.min_ns = 2 * NS_PER_S;
    const struct variant_result *const row = &simulation_run(&machine)->variants[0];
    assert_near(row->ns.median / CALL_NS, 1, 0.003);
    assert_near(row->ns.p999 / CALL_NS, 50, 1.1);
    assert_near((double)row->outliers / (double)row->samples, 0.005, 0.002);
    assert_near(row->ns.mean / CALL_NS, 1 + 49 * (double)row->outliers / (double)row->samples,
                0.01);
}

/* The machine halves its speed within half a second. */
static double drifting(struct simulation *simulation, size_t variant)
{
    return steady(simulation, variant) * (1 + simulation->now_ns / 0.5e9);
}

TEST(drift_cancels_within_a_round)
{
    assert_int_equal(count_verdicts(drifting, VERDICT_SAME), 40);
    assert_near(second_against_first().speedup.value, 1, 0.003);
}

/* A neighbour comes and goes every 37 ms. */
static double two_modes(struct simulation *simulation, size_t variant)
{
    return steady(simulation, variant) * (fmod(simulation->now_ns, 74e6) < 37e6 ? 1 : 1.5);
}

static double two_modes_with_a_gap(struct simulation *simulation, size_t variant)
{
    return two_modes(simulation, variant) * (variant ? 0.9 : 1);
}

TEST(two_modes_neither_make_a_gap_nor_hide_one)
{
    assert_int_equal(count_verdicts(two_modes_with_a_gap, VERDICT_FASTER), 40);
    assert_int_equal(count_verdicts(two_modes, VERDICT_SAME), 40);
    const struct histogram_digest *const histogram = &machine.snapshot.plots[0].histogram;
    size_t gaps = 0;
    for (size_t i = 1; i < histogram->count; i++)
        gaps += histogram->bins[i].low > 1.2f * histogram->bins[i - 1].high;
    assert_int_equal(gaps, 1);
}

static unsigned last_eight_calls;

static double three_ms_each(struct simulation *simulation, size_t variant)
{
    last_eight_calls = (last_eight_calls << 1 | (unsigned)variant) & 0xff;
    return 30 * steady(simulation, variant);
}

TEST(long_calls_alternate_within_a_mirrored_round)
{
    simulation_init(&machine, 1, three_ms_each);
    machine.spec.problem.cache = CACHE_COLD;
    const struct case_result *const result = simulation_run(&machine);
    assert_int_equal(result->variants[0].samples, 4 * result->rounds);
    assert_true(last_eight_calls == 0x5a || last_eight_calls == 0xa5); /* A B A B B A B A */
}

static double on_the_margin(struct simulation *simulation, size_t variant)
{
    return steady(simulation, variant) * (variant ? 1.03 : 1);
}

TEST(a_gap_on_the_margin_stays_inconclusive_until_the_cap)
{
    const struct case_result *const result = run(on_the_margin);
    assert_int_equal(result->stop, STOP_TIME);
    assert_int_equal(second_against_first().verdict, VERDICT_INCONCLUSIVE);
    assert_in_range(result->sampled_ns, 2 * NS_PER_S, 2 * NS_PER_S + 20 * NS_PER_MS);
}

/* A load that lasts a whole run slows the second variant by up to 8%, and each round by more. */
static double loaded_unevenly(struct simulation *simulation, size_t variant)
{
    const double lasting = (double)(simulation->spec.problem.seed % 9) / 100;
    const double passing = 0.02 * sin(simulation->now_ns / 50e6);
    return steady(simulation, variant) * (variant ? 0.8 * (1 + lasting + passing) : 1);
}

TEST(unrelated_kernels_get_an_interval_that_holds_over_repeats)
{
    static struct implementation library;
    int held = 0, held_by_rounds = 0;
    for (uint64_t seed = 0; seed < 9; seed++) {
        simulation_init(&machine, seed, loaded_unevenly);
        library = *machine.spec.variants[0].implementation;
        library.provider = &openblas_provider;
        machine.spec.variants[0].implementation = &library;
        const struct case_result *const result = simulation_run(&machine);
        const struct comparison versus = second_against_first();
        held += estimate_may_be(versus.speedup, 1 / 0.8 / 1.04);
        held_by_rounds += estimate_may_be(versus.rounds, 1 / 0.8 / 1.04);
        assert_true(estimate_spread(versus.speedup) < 0.07 && versus.verdict == VERDICT_FASTER);
        assert_true(result->stop == STOP_PRECISE && result->sampled_ns >= 500 * NS_PER_MS);
    }
    assert_true(held == 9 && held_by_rounds < 5);
}

static double one_fast(struct simulation *simulation, size_t variant)
{
    return variant ? 10 : steady(simulation, variant);
}

TEST(short_calls_are_timed_in_groups)
{
    const struct case_result *const result = run(one_fast);
    assert_int_equal(result->variants[0].calls_per_sample, 1);
    assert_in_range(result->variants[1].calls_per_sample, 99, 101);
    assert_near(result->variants[1].ns.median, 10.2, 0.05);
}

static double a_second_each(struct simulation *simulation, size_t variant)
{
    return 1e4 * steady(simulation, variant);
}

TEST(eight_rounds_are_finished_whatever_the_cap)
{
    const struct case_result *const result = run(a_second_each);
    assert_int_equal(result->rounds, 8);
    assert_int_equal(result->stop, STOP_TIME);
    assert_true(second_against_first().speedup.low > 0.9);
    assert_true(isnan(result->variants[0].ns.p99));
}

TEST(a_short_cap_shortens_the_bursts)
{
    simulation_init(&machine, 1, on_the_margin);
    machine.spec.rules.max_ns = 20 * NS_PER_MS;
    const struct case_result *const result = simulation_run(&machine);
    assert_true(result->rounds > 8);
    assert_in_range(result->sampled_ns, 20 * NS_PER_MS, 23 * NS_PER_MS);
}

TEST(sample_counts_are_kept_exactly)
{
    for (size_t cap = 16; cap < 400; cap += 61) {
        simulation_init(&machine, 1, on_the_margin);
        machine.spec.rules.max_samples = cap;
        const struct case_result *const result = simulation_run(&machine);
        assert_int_equal(result->stop, STOP_SAMPLES);
        assert_int_equal(result->variants[0].samples, cap);
        assert_int_equal(result->variants[1].samples, cap);
        assert_true(result->rounds >= 8);
    }
    simulation_init(&machine, 1, a_second_each);
    machine.spec.rules.min_samples_outrank_time = true;
    assert_int_equal(simulation_run(&machine)->variants[0].samples, 100);
}

TEST(the_cv_rule_stops_a_case_or_gives_up)
{
    simulation_init(&machine, 1, steady);
    machine.spec.rules.stop = STOP_RULE_CV;
    assert_int_equal(simulation_run(&machine)->stop, STOP_CV);

    simulation_init(&machine, 1, six_percent_gap);
    machine.spec.rules.stop = STOP_RULE_CV;
    machine.spec.rules.max_ns = 100 * NS_PER_S;
    const struct case_result *const result = simulation_run(&machine);
    assert_int_equal(result->stop, STOP_SAMPLES);
    assert_int_equal(result->variants[0].samples, 10000);
    assert_false(result->variants[0].cv_converged);
    const struct trace *const plot = &machine.snapshot.plots[0].cv;
    assert_near(plot->points[plot->count - 1].seconds, (double)result->sampled_ns / 1e9, 0.03);
}

static double overhead, noise;

static double adds_overhead(struct simulation *simulation, size_t variant)
{
    return CALL_NS * (variant ? 1 + overhead : 1) * simulation_noise(simulation, noise);
}

static const struct case_result *sample_overhead(double added, double scatter)
{
    overhead = added;
    noise = scatter;
    simulation_init(&machine, 1, adds_overhead);
    machine.spec.rules.stop = STOP_RULE_OVERHEAD;
    machine.spec.rules.max_ns = NS_PER_S / 2;
    machine.spec.variants[1].is_subject = true;
    return simulation_run(&machine);
}

TEST(an_overhead_is_sampled_only_for_as_long_as_its_size_needs)
{
    assert_int_equal(sample_overhead(0.05, 0.9)->stop, STOP_TIME);
    assert_int_equal(sample_overhead(0.5, 0.9)->stop, STOP_PRECISE);
    assert_true(estimate_may_be(machine.snapshot.result.variants[1].overhead, 0.5));

    assert_near((double)sample_overhead(0.01, 0.01)->sampled_ns, 0.5e9 / 8, 2e6);
    assert_near((double)sample_overhead(USUAL_OVERHEAD_LIMIT, 0.01)->sampled_ns, 0.5e9 / 2, 2e6);
    assert_int_equal(machine.snapshot.result.stop, STOP_PRECISE);
}

static double slow_merge(struct simulation *simulation, size_t variant)
{
    return variant == 2 ? 50 * CALL_NS : adds_overhead(simulation, variant);
}

TEST(an_overhead_case_spends_few_of_its_rounds_on_a_merge)
{
    overhead = noise = 0.02;
    simulation_init(&machine, 1, slow_merge);
    struct implementation merge = *machine.spec.variants[0].implementation;
    merge.role = RUNS_MERGE;
    merge.kind = IMPL_PROBE;
    machine.spec.variants[machine.spec.variant_count++] =
        (struct variant){.implementation = &merge};
    machine.spec.rules.stop = STOP_RULE_OVERHEAD;
    machine.spec.variants[1].is_subject = true;
    const struct case_result *const result = simulation_run(&machine);
    assert_int_equal(result->stop, STOP_PRECISE);
    assert_true(result->variants[2].samples >= 16 && result->variants[2].samples < result->rounds);
    assert_near(result->variants[2].ns.repeats.value, 50 * CALL_NS, CALL_NS);
}

/* The first call after the other variant's finds a cold cache. */
static double evicted_by_its_neighbour(struct simulation *simulation, size_t variant)
{
    static size_t last;
    const bool evicted = variant != last;
    last = variant;
    return steady(simulation, variant) * (evicted ? 3 : 1);
}

static double slow_and_evicted(struct simulation *simulation, size_t variant)
{
    return 100 * evicted_by_its_neighbour(simulation, variant);
}

TEST(bursts_start_with_untimed_calls_unless_they_are_cold_and_slow)
{
    for (enum cache_mode cache = 0; cache < CACHE_MODE_COUNT; cache++) {
        simulation_init(&machine, 1, evicted_by_its_neighbour);
        machine.spec.problem.cache = cache;
        assert_true(simulation_run(&machine)->variants[0].ns.max < 1.1 * CALL_NS);
        machine.call_ns = slow_and_evicted;
        assert_int_equal(simulation_run(&machine)->variants[0].ns.max > 290 * CALL_NS,
                         cache == CACHE_COLD);
    }
}

/* The cache takes six passes to hold a variant's weights. */
static double slow_to_warm(struct simulation *simulation, size_t variant)
{
    static size_t last, passes;
    passes = variant == last ? passes + 1 : 0;
    last = variant;
    return 4 * steady(simulation, variant) * (passes < 6 ? 2 : 1);
}

TEST(weights_in_the_last_cache_get_several_passes_to_warm)
{
    simulation_init(&machine, 1, slow_to_warm);
    machine.weight_bytes = 16.0 * MIB;
    assert_true(simulation_run(&machine)->variants[0].ns.p95 < 4.1 * CALL_NS);
}

/* Just under and just over a burst: planned apart, they would make three calls and one. */
static double about_a_burst(struct simulation *simulation, size_t variant)
{
    return (variant == 0 ? 19 : 22) * steady(simulation, variant);
}

/* The first two variants share their weights, and a third has its own. */
static const struct case_result *run_three(enum cache_mode cache, double weight_bytes)
{
    static struct implementation apart;
    simulation_init(&machine, 1, about_a_burst);
    apart = *machine.spec.variants[0].implementation;
    apart.provider = &openblas_provider;
    machine.spec.variants[machine.spec.variant_count++] = (struct variant){&apart, .name = "apart"};
    machine.spec.problem.cache = cache;
    machine.weight_bytes = weight_bytes;
    return simulation_run(&machine);
}

TEST(weights_that_stream_from_memory_are_all_read_equally_often)
{
    for (enum cache_mode cache = 0; cache < CACHE_MODE_COUNT; cache++) {
        const struct case_result *const result =
            run_three(cache, (cache == CACHE_COLD ? 16.0 : 64.0) * MIB);
        const double shared_reads = (double)(machine.calls[0] + machine.calls[1]);
        assert_near((double)machine.calls[2] / shared_reads, 1, 0.05);
        assert_int_equal(result->variants[0].samples, result->variants[1].samples);
        assert_int_equal(result->variants[2].samples, result->variants[1].samples);
    }
}

TEST(no_turn_is_spent_where_weights_are_cached_or_calls_do_not_wait_for_them)
{
    for (enum cache_mode cache = 0; cache < CACHE_MODE_COUNT; cache++) {
        run_three(cache, (cache == CACHE_COLD ? 1.0 : 16.0) * MIB);
        assert_near((double)machine.calls[2] / (double)machine.calls[1], 1, 0.05);
    }
}

TEST(a_wrong_result_is_never_timed)
{
    for (size_t wrong = 0; wrong < 2; wrong++) {
        simulation_init(&machine, 1, steady);
        machine.rel_errors[wrong] = wrong ? (double)NAN : 2e-4;
        const struct case_result *const result = simulation_run(&machine);
        assert_contains(result->variants[wrong].error.message, "wrong result");
        assert_int_equal(machine.calls[wrong], 0);
        assert_true(isnan(result->variants[wrong].ns.median));
        assert_true(result->variants[!wrong].samples >= 100);
        assert_false(second_against_first().exists);
    }
}

static double wrong_from_a_call_on(struct simulation *simulation, size_t variant)
{
    if (simulation->calls[0] == 200)
        simulation->rel_errors[0] = 0.5;
    return steady(simulation, variant);
}

static void stop_at_a_failure(struct simulation *simulation)
{
    const struct case_result *const result = &simulation->snapshot.result;
    if (result->variants[0].failed || result->sampled_ns > NS_PER_S)
        atomic_store(&simulation->control.cancelled, true);
}

TEST(a_result_that_turns_wrong_loses_its_times_at_the_end_or_while_watched)
{
    for (int is_watched = 0; is_watched < 2; is_watched++) {
        simulation_init(&machine, 1, wrong_from_a_call_on);
        atomic_store(&machine.control.watching, is_watched);
        machine.on_publish = is_watched ? stop_at_a_failure : NULL;
        const struct case_result *const result = simulation_run(&machine);
        assert_contains(result->variants[0].error.message, "wrong result after a right first call");
        assert_true(isnan(result->variants[0].ns.median) && result->variants[0].samples == 0);
        assert_near(result->variants[1].ns.median / CALL_NS, 1, 0.01);
        assert_false(second_against_first().exists);
        assert_true(isnan(result->variants[1].overhead.value));
    }
}

static double ten_times_faster(struct simulation *simulation, size_t variant)
{
    return steady(simulation, variant) / (variant ? 10 : 1);
}

TEST(a_row_far_over_the_roofline_is_an_error)
{
    simulation_init(&machine, 1, ten_times_faster);
    machine.ceilings = &(struct gpu_limits){{1e12, 1e12, .flops_per_s = {8e9, 8e9}}, MIB};
    const struct case_result *const result = simulation_run(&machine);
    assert_near(result->variants[0].roof.share, 1.25, 0.02);
    assert_contains(result->variants[1].error.message, "impossibly fast, at 12");
    assert_int_equal(result->variants[1].samples, 0);
}

static double stopped_once(struct simulation *simulation, size_t variant)
{
    if (variant == 0 && simulation->calls[0] == 200) {
        raise(SIGCONT);
        return 60e9;
    }
    return steady(simulation, variant);
}

static double paused_once(struct simulation *simulation, size_t variant)
{
    if (variant == 0 && simulation->calls[0] == 200) {
        atomic_store(&simulation->control.paused, true);
        return 60e9;
    }
    return steady(simulation, variant);
}

static void resume(struct simulation *simulation)
{
    if (simulation->snapshot.result.phase == PHASE_PAUSED)
        atomic_store(&simulation->control.paused, false);
}

TEST(a_round_that_spans_a_stop_or_a_pause_is_dropped)
{
    for (int paused = 0; paused < 2; paused++) {
        simulation_init(&machine, 1, paused ? paused_once : stopped_once);
        machine.on_publish = resume;
        const struct case_result *const result = simulation_run(&machine);
        assert_int_equal(result->dropped_rounds, 1);
        assert_int_equal(result->stop, STOP_PRECISE);
        assert_true(result->variants[0].ns.max < 1.1 * CALL_NS);
    }
}

static double ten_ms_each(struct simulation *simulation, size_t variant)
{
    return 100 * spiky(simulation, variant);
}

TEST(an_hour_of_watching_does_not_grow_memory)
{
    simulation_init(&machine, 1, ten_ms_each);
    const struct case_result *const result = simulation_watch_an_hour(&machine);
    assert_int_equal(result->stop, STOP_INTERRUPTED);
    assert_true(machine.calls[0] > 50000);
    assert_int_equal(result->window_ns, 10 * NS_PER_S);
    assert_true(machine.bytes_after_an_hour <= machine.bytes_after_a_minute + 256 * KIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_gap_is_found_and_sized),
        cmocka_unit_test(spikes_are_counted_and_move_neither_median_nor_verdict),
        cmocka_unit_test(drift_cancels_within_a_round),
        cmocka_unit_test(two_modes_neither_make_a_gap_nor_hide_one),
        cmocka_unit_test(long_calls_alternate_within_a_mirrored_round),
        cmocka_unit_test(a_gap_on_the_margin_stays_inconclusive_until_the_cap),
        cmocka_unit_test(unrelated_kernels_get_an_interval_that_holds_over_repeats),
        cmocka_unit_test(short_calls_are_timed_in_groups),
        cmocka_unit_test(eight_rounds_are_finished_whatever_the_cap),
        cmocka_unit_test(a_short_cap_shortens_the_bursts),
        cmocka_unit_test(sample_counts_are_kept_exactly),
        cmocka_unit_test(the_cv_rule_stops_a_case_or_gives_up),
        cmocka_unit_test(an_overhead_case_spends_few_of_its_rounds_on_a_merge),
        cmocka_unit_test(an_overhead_is_sampled_only_for_as_long_as_its_size_needs),
        cmocka_unit_test(bursts_start_with_untimed_calls_unless_they_are_cold_and_slow),
        cmocka_unit_test(weights_in_the_last_cache_get_several_passes_to_warm),
        cmocka_unit_test(weights_that_stream_from_memory_are_all_read_equally_often),
        cmocka_unit_test(no_turn_is_spent_where_weights_are_cached_or_calls_do_not_wait_for_them),
        cmocka_unit_test(a_wrong_result_is_never_timed),
        cmocka_unit_test(a_result_that_turns_wrong_loses_its_times_at_the_end_or_while_watched),
        cmocka_unit_test(a_row_far_over_the_roofline_is_an_error),
        cmocka_unit_test(a_round_that_spans_a_stop_or_a_pause_is_dropped),
        cmocka_unit_test(an_hour_of_watching_does_not_grow_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
