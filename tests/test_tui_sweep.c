#include "base/sizes.h"
#include "support/check.h"
#include "support/screen.h"
#include "tui/input.h"
#include "tui/views/sweep/sweep.h"

/* The baseline takes a microsecond for each rank and row. */
static void run_cases(struct stage *stage, size_t count)
{
    for (bool has_more = true; has_more && count-- > 0; has_more = stage_finish(stage))
        stage_fill(&stage->ui.measuring->snapshot.result,
                   1e3 * (double)(stage->spec.problem.rank * stage->spec.problem.batch));
}

static struct stage *swept(const char *arguments)
{
    struct stage *const stage = stage_open(arguments);
    run_cases(stage, SIZE_MAX);
    return stage;
}

TEST(lists_start_in_the_sweep_and_fill_it_in)
{
    struct stage *const stage = stage_open("--rank 1..8 --batch 1..4");
    assert_true(stage->spec.isolated && stage->spec.rules.min_ns == 0);
    stage_assert_shows(stage, "MEASURING  0/12");
    stage_assert_shows(stage, "nothing to say yet");
    assert_null(strstr(stage->text, " left"));
    run_cases(stage, 3);
    stage_assert_shows(stage, "25%  about 00:45 left");
    stage_assert_shows(stage, "Of 3 cases at 1000 calls per adapter, merged wins 3.");
    run_cases(stage, 9);
    stage_assert_shows(stage, "DONE  12/12");
    assert_contains(stage->text, "Case: rank 4, batch 2");
    assert_null(strstr(stage->text, "nan"));
    stage_close(stage);
}

TEST(a_list_typed_into_any_field_starts_a_sweep)
{
    static const struct {
        const char *keys, *words;
    } lists[] = {{"=1..64\n", "--rank 1..64"},
                 {"h=64,128\n", "--dim 256x64,256x128"},
                 {"hhh=merge,forward\n", "--workload merge,forward"},
                 {"\t\t=f32,bf16\n", "--dtype f32,bf16"}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct stage *const stage = stage_open("--dim 256 --seed 7 --watch");
        assert_true(stage_type(stage, lists[i].keys));
        assert_string_equal(stage->ui.shown->view->name, "Sweep");
        assert_contains(stage_command(stage), lists[i].words);
        assert_contains(stage->text, "--seed 7 --calls 1000");
        stage_type(stage, "1");
        assert_contains(stage_command(stage), "loraprof run --dim 256 --seed 7 --watch --calls");
        stage_close(stage);
    }
}

TEST(the_map_shows_each_metric)
{
    static const char *const expected[] = {"4.3%",  "4.2%",  "5.71 us", "5.81 us", "350k",
                                           "17500", "1.40×", "87.0%",   "1.6%",    " 17 "};
    struct stage *const stage = swept("--rank 2,4 --batch 1,2");
    for (enum figure metric = 0; metric < FIGURE_COUNT; metric++, stage_type(stage, "m")) {
        stage_assert_shows(stage,
                           metric == FIGURE_WINNER ? "estimated lead" : figures[metric].title);
        assert_contains(stage_draw(stage, 80, 24, false), expected[metric]);
    }
    stage_type(stage, "mmNNN");
    stage_assert_shows(stage, "Median latency of separate");
    stage_close(stage);
}

TEST(new_calls_recolour_the_map_without_measuring)
{
    struct stage *const stage = swept("--rank 2,4 --batch 1,2");
    assert_false(stage_type(stage, "\t\t\t\t\t=1\n"));
    stage_assert_shows(stage, "at 1 call per adapter, fused wins 4.");
    stage_close(stage);
}

TEST(any_two_lists_make_the_map_and_the_rest_are_slices)
{
    struct stage *const stage = swept("--dim 64,128 --rank 2,4 --batch 1,2 --threads 1,2");
    stage_assert_shows(stage, "rank\\batch");
    stage_assert_shows(stage, "at threads 2, dim 128");
    stage_type(stage, "]x");
    stage_assert_shows(stage, "at threads 1, dim 64");
    stage_assert_shows(stage, "batch\\rank");
    stage_type(stage, "[[");
    stage_assert_shows(stage, "at threads 2, dim 64");
    stage_click(stage, "columns");
    stage_type(stage, "=dim\n");
    stage_assert_shows(stage, "batch\\dim");
    stage_assert_shows(stage, "at threads 2, rank 4");
    stage_close(stage);
}

TEST(enter_opens_a_case_and_the_sweep_goes_on_where_it_stopped)
{
    struct stage *const stage = stage_open("--rank 1..8 --batch 1..4 --impl fused --seed 3");
    run_cases(stage, 5);
    assert_true(stage_type(stage, "jjjjhhk\n"));
    assert_string_equal(stage->ui.shown->view->name, "Live");
    assert_contains(stage_command(stage), "run --dim 4096 --rank 4 --seed 3 --impl fused --calls");
    assert_true(stage_type(stage, "2"));
    assert_int_equal(stage->spec.index, 5);
    stage_assert_shows(stage, "5/12");
    stage_close(stage);
}

TEST(one_case_is_measured_again)
{
    struct stage *const stage = swept("--rank 1..8 --batch 1..4");
    assert_true(stage_type(stage, "kr"));
    assert_true(stage->spec.problem.rank == 2 && stage->spec.problem.batch == 2);
    stage_assert_shows(stage, "11/12");
    run_cases(stage, SIZE_MAX);
    stage_assert_shows(stage, "DONE  12/12");
    stage_close(stage);
}

TEST(a_long_sweep_is_not_dropped_at_one_key)
{
    struct stage *const stage = swept("--rank 1..8 --batch 1..4");
    assert_false(stage_type(stage, "R"));
    assert_contains(stage->ui.notice.text, "drops the 12 unsaved cases");
    assert_false(stage_type(stage, "j=2,3\n"));
    assert_true(stage_type(stage, "\n"));
    stage_assert_shows(stage, "0/6");
    stage_close(stage);
}

TEST(a_watched_sweep_goes_round)
{
    struct stage *const stage = stage_open("--rank 1,2 --watch");
    run_cases(stage, 3);
    assert_int_equal(stage->spec.index, 1);
    stage_assert_shows(stage, "1/2  watching");
    stage_close(stage);
}

TEST(the_table_sorts_and_filters)
{
    struct stage *const stage = swept("--rank 1..8 --batch 1..4");
    const struct sweep_state *const sweep = sweep_of(stage->ui.shown);
    stage_type(stage, "/rank>=4 median<10us\n");
    stage_assert_shows(stage, "3 of 12");
    stage_click(stage, "median ");
    stage_click(stage, "median ");
    stage_assert_shows(stage, "▾median");
    stage_press(stage, INPUT_END);
    assert_true(stage_type(stage, "\n"));
    assert_true(stage->spec.problem.rank == 4 && stage->spec.problem.batch == 1);
    stage_type(stage, "2/\025rnak=1\n");
    stage_assert_shows(stage, "did you mean 'rank'");
    stage_type(stage, "\025\n");
    assert_int_equal(sweep->table.count, 12);
    stage_close(stage);
}

TEST(plots_have_labelled_axes_and_named_lines)
{
    static const char *const texts[] = {
        "Median latency, log axis", "┴4", " batch ", "openblas", "10 us┤", "rank 4"};
    struct stage *const stage = swept("--rank 1..8 --batch 16,1,4");
    stage_type(stage, "vmm");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        stage_assert_shows(stage, texts[i]);
    assert_contains(stage->text, "Rows a second");
    stage_close(stage);
}

TEST(a_click_selects_a_cell_and_another_opens_it)
{
    struct stage *const stage = swept("--rank 1,3 --batch 1,7");
    stage_type(stage, "mm");
    stage_draw(stage, 80, 24, false);
    assert_false(stage_click(stage, "5.00 us"));
    assert_contains(stage->text, "rank 1, batch 7:");
    assert_true(stage_click(stage, "5.00 us"));
    assert_int_equal(stage->spec.problem.batch, 7);
    stage_close(stage);
}

TEST(a_failed_case_says_why_and_the_rest_go_on)
{
    struct stage *const stage = stage_open("--rank 1,2 --batch 1,2");
    result_fail(&stage->ui.shown->snapshot.result, &(struct error){"it needs 4 TiB"});
    assert_true(stage_finish(stage));
    stage_assert_shows(stage, "1 case (rank 1, batch 1) failed");
    assert_contains(stage->text, "it needs 4 TiB");
    stage_type(stage, "!");
    stage_assert_shows(stage, "it needs 4 TiB");
    stage_close(stage);
}

TEST(a_large_map_scrolls_to_the_selected_case)
{
    struct stage *const stage = stage_open("--workload forward --rank 1..100+1 --batch 1..100+1");
    run_cases(stage, 2);
    stage_press(stage, INPUT_END);
    stage_assert_shows(stage, "rank 100, batch 100: waiting");
    stage_assert_shows(stage, " 100 ");
    stage_assert_shows(stage, "▴");
    stage_close(stage);
}

TEST(zoomed_findings_scroll_and_leave_the_selection_alone)
{
    struct stage *const stage = stage_open("--rank 1,2 --batch 1,2");
    do
        stage_measure(stage);
    while (stage_finish(stage));
    stage_type(stage, "f");
    stage_assert_shows(stage, "Of 4 cases");
    stage_type(stage, "jk");
    stage_assert_shows(stage, "Of 4 cases");
    stage_type(stage, "j");
    stage_assert_shows(stage, "Up/Down scroll");
    assert_null(strstr(stage->text, "Of 4 cases"));
    stage_type(stage, "\033");
    stage_assert_shows(stage, "rank 2, batch 2: ");
    stage_close(stage);
}

/* Fused adds 0.4% for each rank, or twice that at a batch over 1. */
static void run_overheads(struct stage *stage, size_t count)
{
    for (bool has_more = true; has_more && count-- > 0; has_more = stage_finish(stage)) {
        struct case_result *const result = &stage->ui.measuring->snapshot.result;
        const double added =
            0.004 * (double)result->problem.rank * (result->problem.batch > 1 ? 2 : 1);
        stage_fill(result, 1e5);
        for (size_t i = 0; i < result->row_count; i++)
            result->variants[i].overhead =
                estimate_times((struct estimate){1, 0.95, 1.05},
                               result->variants[i].variant.unfused ? added : 1.5 * added);
    }
}

TEST(the_default_sweep_measures_overheads_with_options_that_it_keeps_to_itself)
{
    struct stage *const stage = stage_open("--dim 256 --time 3s");
    assert_true(stage_type(stage, "2"));
    assert_int_equal(stage->spec.rules.stop, STOP_RULE_OVERHEAD);
    assert_contains(stage_command(stage), "--rank 4..64 --batch 1,8,64 --impl separate,fused "
                                          "--baseline base --time 3s --stop overhead");
    run_overheads(stage, 4);
    stage_assert_shows(stage, "So far (4 of 15 cases), the adapter stays under 5% up to rank 4");
    assert_true(stage_type(stage, "\n"));
    assert_contains(stage_command(stage),
                    "loraprof run --dim 256 --rank 64 --batch 64 --time 3s --calls 1000");
    stage_close(stage);
}

TEST(the_default_sweep_keeps_the_rows_that_the_user_names)
{
    struct stage *const stage = stage_open("--impl fused");
    assert_true(stage_type(stage, "2"));
    assert_int_equal(stage->spec.rules.stop, STOP_RULE_PRECISE);
    assert_string_equal(stage->spec.variants[0].name, "openblas");
    stage_close(stage);
}

TEST(the_legend_has_no_line_until_the_map_has_one)
{
    struct stage *const stage = stage_open("--rank 4..64 --batch 1,8,64");
    run_overheads(stage, 4);
    assert_null(strstr(stage_draw(stage, 120, 36, false), "═"));
    assert_contains(stage->text, "2.5% ░░ 5%");
    stage_close(stage);
}

TEST(a_line_parts_the_cheap_cases_from_the_others)
{
    struct stage *const stage = stage_open("--rank 4..64 --batch 1,8,64");
    run_overheads(stage, SIZE_MAX);
    stage_assert_shows(stage,
                       "The adapter stays under 5% up to rank 8 at batch 1, but only up to rank 4");
    stage_assert_shows(stage, "Overhead of the faster of fused and separate");
    stage_assert_shows(stage, "═╝");
    stage_assert_shows(stage, "╔═");
    stage_assert_shows(stage, "░║▒");
    stage_assert_shows(stage, "∙∙ 2.5% ░░ 5% ▒▒ 10% ▓▓ 20% ██  ═ cheap up to here");
    assert_contains(stage_draw(stage, 80, 24, true), "::: 3.2% :::");
    assert_contains(stage->text, ":|*");
    stage_type(stage, "NNN");
    stage_assert_shows(stage, "With separate, the adapter stays under 5% up to about rank 8");
    stage_type(stage, "m");
    assert_null(strstr(stage_draw(stage, 80, 24, false), "═"));
    stage_close(stage);
}

TEST(a_budget_says_what_is_cheap)
{
    struct stage *const stage = stage_open("--rank 4..64 --budget overhead<20%");
    run_overheads(stage, SIZE_MAX);
    stage_assert_shows(stage, "The adapter stays under 20% up to rank 32.");
    stage_type(stage, "r");
    stage->ui.measuring->snapshot.result.stop = STOP_TIME;
    run_overheads(stage, 1);
    stage_assert_shows(stage, "Roughly (1 case did not settle), the adapter stays");
    stage_close(stage);
}

TEST(a_workload_without_overheads_opens_on_its_winner)
{
    struct stage *const stage = swept("--workload forward --rank 1,2 --batch 1,2");
    stage_assert_shows(stage, "Winner, and its lead");
    assert_null(strstr(stage->text, "The adapter"));
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_start_in_the_sweep_and_fill_it_in),
        cmocka_unit_test(a_list_typed_into_any_field_starts_a_sweep),
        cmocka_unit_test(the_map_shows_each_metric),
        cmocka_unit_test(new_calls_recolour_the_map_without_measuring),
        cmocka_unit_test(any_two_lists_make_the_map_and_the_rest_are_slices),
        cmocka_unit_test(enter_opens_a_case_and_the_sweep_goes_on_where_it_stopped),
        cmocka_unit_test(one_case_is_measured_again),
        cmocka_unit_test(a_long_sweep_is_not_dropped_at_one_key),
        cmocka_unit_test(a_watched_sweep_goes_round),
        cmocka_unit_test(the_table_sorts_and_filters),
        cmocka_unit_test(plots_have_labelled_axes_and_named_lines),
        cmocka_unit_test(a_click_selects_a_cell_and_another_opens_it),
        cmocka_unit_test(a_failed_case_says_why_and_the_rest_go_on),
        cmocka_unit_test(a_large_map_scrolls_to_the_selected_case),
        cmocka_unit_test(zoomed_findings_scroll_and_leave_the_selection_alone),
        cmocka_unit_test(the_default_sweep_measures_overheads_with_options_that_it_keeps_to_itself),
        cmocka_unit_test(the_default_sweep_keeps_the_rows_that_the_user_names),
        cmocka_unit_test(the_legend_has_no_line_until_the_map_has_one),
        cmocka_unit_test(a_line_parts_the_cheap_cases_from_the_others),
        cmocka_unit_test(a_budget_says_what_is_cheap),
        cmocka_unit_test(a_workload_without_overheads_opens_on_its_winner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
