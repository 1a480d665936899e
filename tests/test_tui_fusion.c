#include "support/check.h"
#include "support/screen.h"
#include "tui/views/fusion/fusion.h"
#include "workloads/catalog.h"

/* Fusing gives a speedup of 1.1, and so a benefit of 9.1%. */
static void run_cases(struct stage *stage, size_t count)
{
    for (bool has_more = true; has_more && count-- > 0; has_more = stage_finish(stage))
        stage_fill(&stage->ui.measuring->snapshot.result, 2e6);
}

static struct stage *opened(const char *arguments)
{
    struct stage *const stage = stage_open(arguments);
    assert_true(stage_type(stage, "3"));
    return stage;
}

TEST(it_goes_over_a_spread_of_its_own_and_passes_none_of_it_on)
{
    struct stage *const stage = stage_open("");
    stage_type(stage, "23");
    stage_assert_shows(stage, "MEASURING  0/16");
    assert_contains(stage_command(stage), "--batch 1..128");
    stage_type(stage, "4");
    assert_null(strstr(stage_command(stage), "--time"));
    stage_type(stage, "3a]j\n");
    assert_string_equal(stage->ui.shown->view->name, "Live");
    assert_string_equal(stage->spec.workload->name, "add-mul");
    assert_int_equal(stage->spec.problem.batch, 2);
    stage_close(stage);
}

TEST(a_guess_gives_way_to_a_prediction_and_that_to_a_measurement)
{
    struct stage *const stage = opened("--workload relu-add --dim 1024 --batch 8,16");
    stage_assert_shows(stage, "a guess");
    assert_contains(stage_draw(stage, 120, 36, false), "no reliable history yet");
    run_cases(stage, 1);
    stage_assert_shows(stage, "Fusing gains too little: it saves 9.1% (8.2 to 10.0)");
    stage_type(stage, "j");
    stage_assert_shows(stage, "1 earlier measurement predicts a benefit of +9.1%");
    run_cases(stage, 1);
    stage_assert_shows(stage, "Fusing pays");
    stage_assert_shows(stage,
                       "Fusing element-wise operations into one pass pays at batch 16; elsewhere");
    assert_contains(stage->text, "Time saved by fusing relu-add");
    assert_contains(stage->text, "last 1: median error 0.0 % points");
    assert_null(strstr(stage->text, "nan"));
    stage_close(stage);
}

TEST(it_predicts_without_measuring_and_asks_before_forgetting)
{
    struct stage *const stage = opened("--workload add-mul --dim 1024 --batch 16,32");
    run_cases(stage, SIZE_MAX);
    assert_false(stage_type(stage, "p"));
    stage_assert_shows(stage, "Predictions only");
    stage_assert_shows(stage, "fuse?");
    stage_type(stage, "x");
    stage_assert_shows(stage, "Press x again to forget this machine's 2 measurements");
    stage_type(stage, "jxj");
    assert_int_equal(stage->ui.fusion_store.history.count, 2);
    stage_type(stage, "xx");
    assert_true(stage_type(stage, "p"));
    assert_int_equal(stage->ui.fusion_store.history.count, 0);
    stage_assert_shows(stage, "a guess");
    stage_close(stage);
}

TEST(a_layer_shows_its_break_even_and_what_rounding_costs)
{
    struct stage *const stage = opened("--dtype q4_0 --batch 1,2");
    struct case_result *const result = &stage->ui.measuring->snapshot.result;
    stage_fill(result, 2e6);
    result->merge_loss.worst = (struct merge_outcome){0.3, 2, 0.004, 0.997, 0.05};
    stage_finish(stage);
    stage_assert_shows(stage, "MERGE, THEN QUANTISE at 1000 calls per adapter");
    stage_assert_shows(stage, "break-even  ");
    assert_contains(stage->text, "into q4_0   A direct merge keeps 30% of the adapter.");
    assert_contains(stage->text, "0.004, limit 0.1.");
    stage_assert_shows(stage, "keeps 99.7%");
    assert_true(ui_set_option(stage->ui.shown, "--calls", "1", &(struct error){""}));
    stage_assert_shows(stage, "FUSE at 1 call per adapter");
    stage_assert_shows(stage, "1/2");
    stage_close(stage);
}

TEST(calls_that_narrow_the_workloads_start_it_again)
{
    struct stage *const stage = opened("--dim 64");
    assert_true(ui_set_option(stage->ui.shown, "--workload", NULL, &(struct error){""}));
    stage_type(stage, "j");
    run_cases(stage, 20);
    assert_true(stage_type(stage, "hh++"));
    stage_assert_shows(stage, "MEASURING  0/8 ");
    stage_close(stage);
}

TEST(it_draws_at_any_size)
{
    struct stage *const stage = opened("");
    run_cases(stage, 12);
    for (int zoom = 0; zoom < FUSION_PANEL_COUNT; zoom++, stage_type(stage, "z"))
        for (int width = 1; width <= 220; width += 1 + width / 6)
            for (int height = 1; height <= 60; height += 1 + height / 6)
                stage_draw(stage, width, height, width % 2);
    stage_close(stage);
}

TEST(a_doubtful_record_is_not_plotted_as_history)
{
    struct stage *const stage = opened("--workload relu-add --dim 1024 --batch 8");
    struct case_result *const result = &stage->ui.measuring->snapshot.result;
    stage_fill(result, 2e6);
    result->variants[1].versus[VERSUS_UNFUSED].speedup = (struct estimate){1.1, 0.5, 3};
    result->variants[1].versus[VERSUS_BASELINE].speedup = (struct estimate){1.1, 0.5, 3};
    stage_finish(stage);
    assert_int_equal(stage->ui.fusion_store.history.count, 1);
    assert_contains(stage_draw(stage, 120, 36, false), "no reliable history yet");
    stage_close(stage);
}

TEST(the_workload_steps_through_those_that_can_be_fused)
{
    struct stage *const stage = opened("--workload multi");
    assert_true(stage_type(stage, "+"));
    assert_string_equal(stage->spec.workload->name, "relu-add");
    stage_close(stage);
}

TEST(the_lora_decisions_come_first_and_are_summed_up)
{
    struct stage *const stage = opened("--dim 256");
    assert_ptr_equal(stage->spec.workload, &layer_workload);
    stage_assert_shows(stage, "256x256 r16");
    run_cases(stage, SIZE_MAX);
    stage_assert_shows(stage, "▸ layer");
    stage_assert_shows(
        stage, "If an adapter serves 1000 calls, merging it into the weights pays at batch 1");
    assert_contains(stage->text, "Fusing four adapters into one pass pays at batch 1 to 128.");
    assert_null(strstr(stage->text, "relu-add"));
    assert_true(ui_set_option(stage->ui.shown, "--calls", "1", &(struct error){""}));
    stage_assert_shows(stage, "merging it into the weights does not pay.");

    stage_type(stage, "a");
    stage_assert_shows(stage, "again");
    assert_true(stage_type(stage, "a"));
    assert_true(stage->spec.workload->is_pointwise);
    stage_assert_shows(stage, "0/64");
    assert_null(strstr(stage->text, "merge saves"));
    assert_true(stage_type(stage, "a"));
    assert_ptr_equal(stage->spec.workload, &layer_workload);
    stage_close(stage);
}

TEST(cases_that_are_no_range_of_batches_are_counted_and_a_heading_sorts_them)
{
    struct stage *const stage = opened("--workload relu-add --dim 1024,128 --batch 16");
    run_cases(stage, SIZE_MAX);
    stage_assert_shows(stage, "pays in 1 of 2 cases");
    stage_click(stage, "shape");
    assert_int_equal(table_row_at(&fusion_of(stage->ui.shown)->table, 0), 1);
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_goes_over_a_spread_of_its_own_and_passes_none_of_it_on),
        cmocka_unit_test(a_guess_gives_way_to_a_prediction_and_that_to_a_measurement),
        cmocka_unit_test(it_predicts_without_measuring_and_asks_before_forgetting),
        cmocka_unit_test(a_layer_shows_its_break_even_and_what_rounding_costs),
        cmocka_unit_test(calls_that_narrow_the_workloads_start_it_again),
        cmocka_unit_test(it_draws_at_any_size),
        cmocka_unit_test(a_doubtful_record_is_not_plotted_as_history),
        cmocka_unit_test(the_workload_steps_through_those_that_can_be_fused),
        cmocka_unit_test(the_lora_decisions_come_first_and_are_summed_up),
        cmocka_unit_test(cases_that_are_no_range_of_batches_are_counted_and_a_heading_sorts_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
