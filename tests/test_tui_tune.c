#include "support/check.h"
#include "support/screen.h"
#include "tui/views/tune/tune.h"

static const struct tuner *tuner_of(const struct stage *stage)
{
    return &tune_of(stage->ui.shown)->tuner;
}

/* Turning the prefetch off gains 30%, and nothing else matters. */
static void fill(struct stage *stage)
{
    struct case_result *const result = &stage->ui.measuring->snapshot.result;
    stage_fill(result, 2e6);
    result->variants[0].roof.share = 0.25;
    for (size_t i = 1; i < result->variant_count; i++) {
        const bool gains = result->variants[0].variant.settings.prefetch &&
                           !result->variants[i].variant.settings.prefetch;
        result->variants[i].versus[VERSUS_BASELINE].speedup =
            gains ? (struct estimate){1.3, 1.25, 1.35} : (struct estimate){1, 0.99, 1.01};
    }
}

static void run_cases(struct stage *stage, size_t count)
{
    for (bool has_more = true; has_more && count-- > 0; has_more = stage_finish(stage))
        fill(stage);
}

static struct stage *begun(const char *arguments)
{
    struct stage *const stage = stage_open(arguments);
    stage_type(stage, "4");
    assert_true(stage_type(stage, "s"));
    return stage;
}

TEST(only_a_key_starts_it)
{
    struct stage *const stage = stage_open("--batch 1,2");
    stage_type(stage, "4w");
    assert_false(pane_has_work(stage->ui.shown));
    stage_assert_shows(stage, "Press s to tune these 2 cases.");
    assert_true(stage_type(stage, "s"));
    run_cases(stage, 1);
    stage_type(stage, "s");
    stage_assert_shows(stage, "Press s to go on.");
    assert_true(stage_type(stage, "s"));
    assert_int_equal(stage->spec.index, 1);
    stage_type(stage, "=4\n");
    assert_false(pane_has_work(stage->ui.shown));
    stage_close(stage);
}

TEST(a_trial_shows_its_reason_and_its_gain_as_it_comes)
{
    struct stage *const stage = begun("");
    run_cases(stage, 1);
    stage_assert_shows(stage, "2.00 ms, 25% of RAM limit");
    stage_assert_shows(stage, "medium It reaches");
    while (strcmp(tuner_of(stage)->trials[0].knob, "prefetch") != 0)
        run_cases(stage, 1);
    fill(stage);
    stage_assert_shows(stage, "Trying other values of prefetch, to see if one is 10% faster.");
    assert_contains(stage->text, "+30.0%  measuring");
    stage_assert_shows(stage, "Trying prefetch, now on");
    stage_assert_shows(stage, "risk low: the results are identical");
    stage_assert_shows(stage, "at most 300%");
    stage_assert_shows(stage, "off        +30.0%");
    stage_finish(stage);
    stage_assert_shows(stage, "Confirming prefetch");
    stage_close(stage);
}

TEST(a_kept_change_is_stored_and_can_be_undone)
{
    struct stage *const stage = begun("");
    run_cases(stage, SIZE_MAX);
    stage_assert_shows(stage,
                       "Settings are kept for this case: prefetch off, which is 30.0% faster");
    stage_assert_shows(stage, "+30.0% layer 4096x4096");
    assert_contains(stage->text, ".prefetch=0");
    stage_assert_shows(stage, "prefetch      +30.0%");
    stage_type(stage, "ku");
    stage_assert_shows(stage, "Select a kept change");
    assert_false(stage_type(stage, "nnu"));
    stage_assert_shows(stage, "The defaults stay.");
    tuning_store_read(&stage->ui.tuning_store);
    assert_null(tuner_kept(tuner_of(stage), 0));
    stage_close(stage);
}

TEST(vetoes_end_each_trial_at_once_and_the_last_ends_the_run)
{
    struct stage *const stage = begun("");
    run_cases(stage, 1);
    while (stage_type(stage, "v"))
        assert_int_equal(stage->spec.index, 1);
    assert_int_equal(tuner_of(stage)->stage, TUNER_DONE);
    assert_false(pane_has_work(stage->ui.shown));
    stage_assert_shows(stage, "DONE");
    assert_contains(stage->text, "vetoed");
    stage_close(stage);
}

TEST(watching_checks_at_once_and_then_after_each_wait)
{
    struct stage *const stage = begun("");
    run_cases(stage, SIZE_MAX);
    assert_true(stage_type(stage, "w"));
    assert_int_equal(stage->spec.rules.delay_ns, 0);
    run_cases(stage, 2);
    assert_int_equal(stage->spec.rules.delay_ns, 300 * NS_PER_S);
    stage_assert_shows(stage, "stability 1.00 over 3 checks");
    assert_false(stage_type(stage, "w"));
    assert_false(pane_has_work(stage->ui.shown));
    stage_close(stage);
}

TEST(a_watch_with_nothing_kept_ends)
{
    struct stage *const stage = stage_open("");
    assert_true(stage_type(stage, "4\t\t\t\t=50%\nws"));
    run_cases(stage, 100);
    assert_false(pane_has_work(stage->ui.shown));
    stage_close(stage);
}

TEST(it_draws_at_any_size)
{
    struct stage *const stage = begun("");
    stage_type(stage, "w");
    for (int step = 0; step < 2 * TUNE_PANEL_COUNT + 2; step++, stage_type(stage, "z")) {
        for (int width = 1; width <= 220; width += 1 + width / 4)
            for (int height = 1; height <= 60; height += 1 + height / 4)
                stage_draw(stage, width, height, width % 2);
        run_cases(stage, 1);
    }
    stage_close(stage);
}

TEST(a_models_layers_are_tuned_as_cold_as_they_were_measured)
{
    struct stage *const stage = stage_open("--model GPT2");
    stage_type(stage, "54");
    assert_true(stage_type(stage, "s"));
    assert_int_equal(stage->spec.problem.cache, CACHE_COLD);
    stage_close(stage);
}

TEST(a_large_window_shows_every_value_before_and_after_its_trial)
{
    struct stage *const stage = stage_open("");
    stage_type(stage, "4");
    assert_contains(stage_draw(stage, 200, 55, false), "prefetch, now on: prefetching hides");
    assert_contains(stage->text, "off               not tried");
    stage_type(stage, "s");
    run_cases(stage, SIZE_MAX);
    assert_contains(stage_draw(stage, 200, 55, false), "prefetch, now off");
    assert_contains(stage->text, "off       +30.0%  kept");
    stage_type(stage, "nnu");
    assert_contains(stage_draw(stage, 200, 55, false), "prefetch, now on");
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_key_starts_it),
        cmocka_unit_test(a_trial_shows_its_reason_and_its_gain_as_it_comes),
        cmocka_unit_test(a_kept_change_is_stored_and_can_be_undone),
        cmocka_unit_test(vetoes_end_each_trial_at_once_and_the_last_ends_the_run),
        cmocka_unit_test(watching_checks_at_once_and_then_after_each_wait),
        cmocka_unit_test(a_watch_with_nothing_kept_ends),
        cmocka_unit_test(it_draws_at_any_size),
        cmocka_unit_test(a_models_layers_are_tuned_as_cold_as_they_were_measured),
        cmocka_unit_test(a_large_window_shows_every_value_before_and_after_its_trial),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
