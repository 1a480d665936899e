#include "features/tune/tuner.h"
#include "support/check.h"
#include "support/words.h"

/* The tuner on a made-up machine, where the test says how long any settings take. */
static struct host {
    struct options options;
    struct tunings tunings;
    struct tuner tuner;
    struct case_source cases;
    struct case_spec spec;
    struct tuning stored;
    bool is_fresh; /* for the next start only */
    double (*time)(const struct loraprof_settings *settings);
} host;

static void store(void *context, const struct tuning *tuning)
{
    (void)context;
    host.stored = *tuning;
}

static void restart(const char *words)
{
    tuner_free(&host.tuner);
    options_free(&host.options);
    host.options = words_parse(words);
    host.tuner = (struct tuner){&host.options.plan, options_tuner_rules(&host.options, 4),
                                &host.tunings, .store = store};
    host.tuner.rules.is_fresh = host.is_fresh;
    host.is_fresh = false;
    assert_true(tuner_start(&host.tuner, &host.cases, &(struct error){""}));
}

static void start(const char *words, double (*time)(const struct loraprof_settings *))
{
    tunings_free(&host.tunings);
    host.stored = (struct tuning){.is_kept = false};
    host.time = time;
    restart(words);
}

static void finish_case(void)
{
    static struct case_result result;
    result_init(&result, &host.spec);
    result.variants[0].roof = (struct roof){BOUND_MEMORY, "RAM", .share = 0.1};
    for (size_t i = 1; i < host.spec.variant_count; i++) {
        const double speedup =
            host.time(&host.spec.variants[0].settings) / host.time(&host.spec.variants[i].settings);
        result.variants[i].failed = isnan(speedup);
        result.variants[i].versus[VERSUS_BASELINE].speedup =
            (struct estimate){speedup, speedup / 1.01, speedup * 1.01};
    }
    host.cases.take(host.cases.context, &result);
}

static bool step(void)
{
    if (host.cases.count(host.cases.context) == host.tuner.taken)
        return false;
    case_source_get(&host.cases, host.tuner.taken, &host.spec);
    finish_case();
    return true;
}

static void run(void)
{
    for (int cases = 0; step(); cases++)
        require(cases < 200);
}

/* The newest such step, or the log's length. */
static size_t find(const char *knob, enum step_status status)
{
    for (size_t i = host.tuner.log_count; i-- > 0;)
        if (host.tuner.log[i].status == status && strcmp(host.tuner.log[i].knob, knob) == 0)
            return i;
    return host.tuner.log_count;
}

static double flat(const struct loraprof_settings *settings)
{
    (void)settings;
    return 1;
}

static double likes_depth(const struct loraprof_settings *settings)
{
    return settings->depth_block == 256 ? 0.5 : 1;
}

TEST(a_gain_is_kept_only_after_a_second_trial_and_is_then_applied)
{
    start("--batch 8", likes_depth);
    while (host.tuner.wins == 0)
        assert_true(step());
    assert_false(host.stored.is_kept);
    const uint64_t seed = host.spec.problem.seed;
    assert_true(step() && host.spec.variant_count == 2 && host.spec.problem.seed != seed);
    assert_true(host.stored.is_kept && host.stored.settings.cpu.depth_block == 256);
    run();
    assert_near(host.stored.gain, 1, 1e-9);

    struct case_spec spec;
    plan_case(&host.options.plan, 0, &spec);
    tunings_apply(&host.tunings, &spec);
    assert_true(!spec.variants[0].is_tuned && spec.variants[2].is_tuned &&
                spec.variants[4].settings.depth_block == 256);
    plan_case(&host.options.plan, 0, &spec);
    spec.is_untuned = true;
    tunings_apply(&host.tunings, &spec);
    assert_false(spec.variants[4].is_tuned);
}

TEST(settings_hold_only_for_their_own_adapter_type)
{
    start("--batch 8 --adapter-dtype f16", likes_depth);
    run();
    const struct tuning *const kept = tuner_kept(&host.tuner, 0);
    require(kept);
    assert_contains(tuning_title(kept).text, "f32, f16 adapter, warm");
    restart("--batch 8");
    assert_null(tuner_kept(&host.tuner, 0));
}

TEST(settings_hold_only_under_their_own_cap_and_outlast_a_fresh_search)
{
    if (loraprof_isa_best() == LORAPROF_ISA_SCALAR)
        skip();
    start("--batch 8 --isa scalar", likes_depth);
    run();
    restart("--batch 8");
    assert_null(tuner_kept(&host.tuner, 0));
    host.time = flat;
    run();
    host.time = likes_depth;
    host.is_fresh = true;
    restart("--batch 8 --isa scalar");
    assert_true(step() && step());
    assert_non_null(tuner_kept(&host.tuner, 0));
}

TEST(a_fluke_is_rolled_back)
{
    start("--batch 8", likes_depth);
    while (host.tuner.wins == 0)
        assert_true(step());
    host.time = flat;
    run();
    assert_false(host.stored.is_kept);
}

TEST(opportunities_set_the_order_and_rejections_are_remembered)
{
    start("--batch 8", flat);
    step();
    assert_string_equal(
        opportunity_severity_name(&host.tuner.observation.opportunities[OPPORTUNITY_BANDWIDTH]),
        "high");
    assert_contains(host.tuner.observation.opportunities[OPPORTUNITY_CORES].text, "1 of 4");
    run();
    assert_true(find("prefetch", STEP_ROLLED_BACK) < find("tile_rows", STEP_ROLLED_BACK));
    const size_t tried = host.tuner.log_count;
    assert_int_equal(host.stored.rejected_count, tried);
    restart("--batch 8");
    run();
    assert_true(host.tuner.log_count == 0 && host.tuner.skipped == tried);
}

static double likes_two_a_little(const struct loraprof_settings *settings)
{
    return (settings->depth_block == 512 ? 0.93 : 1) * (settings->prefetch ? 1 : 0.93);
}

TEST(small_gains_are_combined_and_face_the_same_test)
{
    start("--batch 8", likes_two_a_little);
    run();
    assert_string_equal(host.tuner.log[find("combined", STEP_KEPT)].to,
                        "depth_block=512 prefetch=off");
    assert_true(host.stored.settings.cpu.depth_block == 512 && !host.stored.settings.cpu.prefetch);
}

static double likes_whole_tiles(const struct loraprof_settings *settings)
{
    return settings->tile_rows == 0 && settings->tile_columns == 0 ? 0.5 : 1;
}

static void start_with_the_smallest_tile(void)
{
    static const struct tunables poor = {
        .cpu = {LORAPROF_ISA_SCALAR, 96, 256, .tile_rows = 1, .tile_columns = 16}};
    start("--batch 8", likes_whole_tiles);
    host.tuner.tuning.settings = host.tuner.origin = poor;
}

TEST(changes_that_pay_only_together_are_found_unless_one_is_vetoed)
{
    start_with_the_smallest_tile();
    run();
    const struct loraprof_settings *const found = &host.stored.settings.cpu;
    assert_true(host.stored.is_kept && found->tile_rows == 0 && found->tile_columns == 0);
    assert_true(found->isa == loraprof_isa_best() && found->depth_block == 256);

    start_with_the_smallest_tile();
    while (host.tuner.trial_count == 0 || strcmp(host.tuner.trials[0].knob, "tile_rows") != 0)
        assert_true(step());
    case_source_get(&host.cases, host.tuner.taken, &host.spec);
    assert_true(tuner_veto(&host.tuner));
    finish_case();
    run();
    assert_false(host.stored.is_kept);
}

static double wrong_when_narrow(const struct loraprof_settings *settings)
{
    return settings->tile_columns == 16 ? (double)NAN : 1;
}

TEST(a_change_that_fails_verification_is_logged_as_failed)
{
    start("--batch 8", wrong_when_narrow);
    run();
    assert_string_equal(host.tuner.log[find("tile_columns", STEP_FAILED)].to, "16");
    assert_false(host.stored.is_kept);
}

static double likes_depth_but_wrong_when_narrow(const struct loraprof_settings *settings)
{
    return likes_depth(settings) * wrong_when_narrow(settings);
}

TEST(a_later_pass_leaves_out_a_value_that_failed)
{
    start("--batch 8", likes_depth_but_wrong_when_narrow);
    run();
    size_t failures = 0;
    for (size_t i = 0; i < host.tuner.log_count; i++)
        failures += host.tuner.log[i].status == STEP_FAILED;
    assert_true(host.stored.is_kept && host.tuner.search.passes > 1);
    assert_int_equal(failures, 1);
}

static void veto_the_first_win(const char *knob)
{
    while (host.tuner.wins == 0)
        assert_true(step());
    assert_string_equal(host.tuner.trials[0].knob, knob);
    case_source_get(&host.cases, host.tuner.taken, &host.spec);
    assert_true(tuner_veto(&host.tuner));
    finish_case();
}

TEST(a_veto_voids_the_running_trial_and_an_undo_the_kept_change)
{
    start("--batch 8", likes_depth);
    veto_the_first_win("depth_block");
    run();
    assert_false(host.stored.is_kept);

    start("--batch 8", likes_depth);
    run();
    const size_t kept = find("depth_block", STEP_KEPT);
    assert_true(tuner_undo(&host.tuner, kept));
    assert_false(host.stored.is_kept || tuner_undo(&host.tuner, kept) ||
                 tuner_undo(&host.tuner, find("all", STEP_KEPT)));
    restart("--batch 8");
    run();
    assert_false(host.stored.is_kept);
}

static double likes_depth_and_no_prefetch(const struct loraprof_settings *settings)
{
    return likes_depth(settings) * (settings->prefetch ? 1 : 0.5);
}

TEST(a_veto_outlasts_keeps_undos_and_rollbacks_until_a_fresh_search)
{
    start("--batch 8", likes_depth_and_no_prefetch);
    veto_the_first_win("depth_block");
    run();
    assert_true(!host.stored.settings.cpu.prefetch && host.stored.settings.cpu.depth_block != 256);

    host.time = flat;
    restart("--batch 8");
    run();
    assert_true(!host.stored.is_kept && host.stored.vetoed_count == 1);

    host.time = likes_depth_and_no_prefetch;
    restart("--batch 8");
    run();
    assert_true(tuner_undo(&host.tuner, find("all", STEP_KEPT)));
    restart("--batch 8");
    run();
    assert_true(!host.stored.is_kept && host.stored.vetoed_count == 2);

    host.is_fresh = true;
    restart("--batch 8");
    run();
    assert_true(!host.stored.settings.cpu.prefetch && host.stored.settings.cpu.depth_block == 256);
}

TEST(what_an_earlier_case_passed_over_is_not_forgotten)
{
    start("--batch 8", flat);
    run();
    restart("--batch 8,16");
    run();
    assert_true(host.tuner.skipped == 0 && host.tuner.has_skipped);
}

static double likes_depth_hugely(const struct loraprof_settings *settings)
{
    return settings->depth_block == 256 ? 0.25 : 1;
}

static const char *watch_until_rolled_back(double (*later)(const struct loraprof_settings *))
{
    start("--batch 8 --watch", likes_depth);
    while (host.tuner.stage != TUNER_WATCHING)
        assert_true(step());
    assert_true(step() && host.stored.is_kept && host.spec.rules.delay_ns == 300 * NS_PER_S);
    host.time = later;
    run();
    assert_false(host.stored.is_kept);
    return host.tuner.log[find("all", STEP_ROLLED_BACK)].outcome;
}

static double wrong_when_deep(const struct loraprof_settings *settings)
{
    return settings->depth_block == 256 ? (double)NAN : 1;
}

TEST(a_watch_gives_up_settings_that_no_longer_verify)
{
    start("--batch 8 --watch", likes_depth);
    while (host.tuner.stage != TUNER_WATCHING)
        assert_true(step());
    host.time = wrong_when_deep;
    run();
    assert_false(host.stored.is_kept);
}

TEST(a_watch_rolls_back_what_is_gone_or_unstable)
{
    assert_string_equal(watch_until_rolled_back(flat), "the gain is gone");
    assert_string_equal(watch_until_rolled_back(likes_depth_hugely), "the gain is not stable");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gain_is_kept_only_after_a_second_trial_and_is_then_applied),
        cmocka_unit_test(settings_hold_only_for_their_own_adapter_type),
        cmocka_unit_test(settings_hold_only_under_their_own_cap_and_outlast_a_fresh_search),
        cmocka_unit_test(a_fluke_is_rolled_back),
        cmocka_unit_test(opportunities_set_the_order_and_rejections_are_remembered),
        cmocka_unit_test(small_gains_are_combined_and_face_the_same_test),
        cmocka_unit_test(changes_that_pay_only_together_are_found_unless_one_is_vetoed),
        cmocka_unit_test(a_change_that_fails_verification_is_logged_as_failed),
        cmocka_unit_test(a_later_pass_leaves_out_a_value_that_failed),
        cmocka_unit_test(a_veto_voids_the_running_trial_and_an_undo_the_kept_change),
        cmocka_unit_test(a_veto_outlasts_keeps_undos_and_rollbacks_until_a_fresh_search),
        cmocka_unit_test(what_an_earlier_case_passed_over_is_not_forgotten),
        cmocka_unit_test(a_watch_gives_up_settings_that_no_longer_verify),
        cmocka_unit_test(a_watch_rolls_back_what_is_gone_or_unstable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
