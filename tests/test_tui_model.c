#include "support/check.h"
#include "support/screen.h"
#include "tui/input.h"
#include "tui/views/model/model.h"

/* A layer takes a nanosecond for each weight on OpenBLAS. */
static void run_cases(struct stage *stage, size_t count)
{
    for (bool has_more = true; has_more && count-- > 0; has_more = stage_finish(stage)) {
        struct case_result *const result = &stage->ui.measuring->snapshot.result;
        stage_fill(result, (double)(result->problem.in * result->problem.out));
    }
}

static struct stage *in_model(const char *arguments)
{
    struct stage *const stage = stage_open(arguments);
    stage_type(stage, "5");
    assert_string_equal(stage->ui.shown->view->name, "Model");
    return stage;
}

TEST(without_a_model_it_offers_the_presets)
{
    struct stage *const stage = in_model("--rank 1..64");
    stage_assert_shows(stage, "Choose a model");
    assert_contains(stage->text, "lm_head  1 of 768x50257");
    stage_type(stage, "z");
    assert_null(stage->ui.shown->zoomed);
    assert_true(stage_type(stage, "j\n"));
    stage_assert_shows(stage, "Time for one step on loraprof's kernels: batch 1, ");
    assert_contains(stage_command(stage), "loraprof model --model Qwen2.5-0.5B  ");

    stage_type(stage, "m");
    stage_assert_shows(stage, "▸ Qwen2.5-0.5B");
    assert_false(stage_type(stage, "\033"));
    stage_assert_shows(stage, "q_proj");
    stage_type(stage, "m");
    stage_draw(stage, 80, 24, false);
    assert_false(stage_click(stage, "Qwen3-8B"));
    assert_true(stage_click(stage, "Qwen3-8B"));
    stage_close(stage);
}

TEST(the_table_fills_in_and_totals_wait_until_it_is_whole)
{
    struct stage *const stage = in_model("--model Qwen2.5-0.5B --budget overhead<1%");
    run_cases(stage, 5);
    stage_assert_shows(stage, "measuring");
    assert_contains(stage->text, "waiting");
    assert_contains(stage->text, "The answer comes once");
    assert_null(strstr(stage->text, "Budget"));
    const struct pane *const pane = stage->ui.shown;
    struct cost_table layers = {0};
    const struct table source =
        cost_table_of(&layers, &model_state_of(pane)->cost, 0, &pane->form.options.budgets);
    for (size_t column = 4; column < 7; column++) {
        require(!isnan(table_cell_at(&source, 0, column).value));
        require(isnan(table_cell_at(&source, source.row_count - 1, column).value));
    }
    run_cases(stage, SIZE_MAX);
    stage_assert_shows(stage, "The adapter adds ");
    stage_assert_shows(stage, "tokens a second");
    stage_assert_shows(stage, "total");
    stage_assert_shows(stage, "failed, at ");
    assert_contains(stage->text, "What the adapter adds");
    assert_null(strstr(stage->text, "ours"));
    assert_contains(stage->text, "Attention, norms and sampling are left out");
    assert_null(strstr(stage->text, "nan"));
    stage_type(stage, "f");
    stage_press(stage, INPUT_END);
    stage_assert_shows(stage, "The head is timed");
    assert_null(strstr(stage->text, "The adapter adds"));
    stage_close(stage);
}

TEST(lists_make_tables_to_step_through)
{
    struct stage *const stage = in_model("--model GPT2 --batch 1,8 --dtype f32,q8_0");
    run_cases(stage, SIZE_MAX);
    stage_assert_shows(stage, "kernels: batch 8, q8_0");
    assert_contains(stage->text, "OpenBLAS f32");
    assert_false(stage_type(stage, "]"));
    stage_assert_shows(stage, "kernels: batch 1, f32");
    stage_type(stage, "[[");
    stage_assert_shows(stage, "table 3 of 4");
    stage_close(stage);
}

TEST(a_bad_path_is_explained_and_loses_nothing)
{
    struct stage *const stage = in_model("--model GPT2");
    run_cases(stage, SIZE_MAX);
    for (const char *key = "pa"; *key; key++) {
        stage_press(stage, *key);
        assert_false(stage_type(stage, "/no/such/folder\n"));
        stage_assert_shows(stage, "/no/such/folder: No such file");
        stage_type(stage, "\033");
        stage_assert_shows(stage, "The adapter adds ");
    }
    stage_close(stage);
}

TEST(enter_opens_a_layer_in_the_live_view)
{
    struct stage *const stage = in_model("--model Qwen2.5-0.5B --rank 8 --batch 4");
    assert_true(stage_type(stage, "j\n"));
    assert_string_equal(stage->ui.shown->view->name, "Live");
    const struct problem *const problem = &stage->spec.problem;
    assert_true(problem->in == 896 && problem->out == 128 && problem->rank == 8);
    assert_true(problem->batch == 4 && problem->cache == CACHE_COLD);
    stage_type(stage, "5");
    stage_press(stage, INPUT_END);
    stage_type(stage, "\n");
    stage_assert_shows(stage, "The total is a sum");
    stage_type(stage, "k\n");
    stage_assert_shows(stage, "the slice that was timed");
    stage_close(stage);
}

TEST(the_panels_tile_every_window)
{
    for (int lines = 0; lines <= 24; lines += 4) {
        for (int width = 1; width <= 220; width++) {
            for (int height = 1; height <= 70; height++) {
                struct rect places[MODEL_PANEL_COUNT] = {{0}};
                model_lay_out((struct rect){0, 0, width, height}, (struct model_layout){lines, 5},
                              places);
                screen_assert_tiles(places, MODEL_PANEL_COUNT, width, height);
                require(!rect_is_empty(places[lines > 0 ? MODEL_LAYERS : MODEL_PRESETS]));
                require(lines == 0 || height < 20 || places[MODEL_ANSWER].height == 7);
            }
        }
    }
}

TEST(every_state_draws_at_any_size_and_in_ascii)
{
    static const int widths[] = {1, 3, 9, 24, 50, 80, 112, 170}, heights[] = {1, 4, 7, 24, 60};
    struct stage *const stage = in_model("");
    for (const char *key = "j\nzzzz\033"; *key; stage_press(stage, *key++)) {
        run_cases(stage, *key == 'z' && pane_has_work(stage->ui.shown) ? 5 : 0);
        for (size_t i = 0; i < 40; i++) {
            stage_draw(stage, widths[i % 8], heights[i / 8], true);
            assert_null(strstr(stage->text, "??"));
        }
    }
    stage_close(stage);
}

TEST(a_disturbed_layer_is_marked_on_its_row)
{
    struct stage *const stage = stage_open("--model Qwen2.5-0.5B");
    stage_type(stage, "5");
    do {
        stage_measure(stage);
        stage->ui.measuring->snapshot.result.conditions.disturbances =
            stage->spec.problem.out == 896;
    } while (stage_finish(stage));
    stage_assert_shows(stage, "q_proj !");
    stage_assert_shows(stage, "! disturbed");
    assert_null(strstr(stage->text, "k_proj !"));
    stage_type(stage, "b");
    stage_assert_shows(stage, "What the adapter adds");
    stage_close(stage);
}

TEST(a_heading_sorts_the_layers_and_the_total_stays_last)
{
    struct stage *const stage = in_model("--model Qwen2.5-0.5B");
    run_cases(stage, SIZE_MAX);
    const char *const text = stage_draw(stage, 120, 36, false);
    stage_click(stage, "no adapter");
    assert_true(strstr(text, "k_proj") < strstr(text, "q_proj"));
    stage_click(stage, "no adapter");
    assert_true(strstr(text, "lm_head") < strstr(text, "q_proj"));
    assert_true(strstr(text, "k_proj") < strstr(text, "total"));
    stage_press(stage, INPUT_HOME);
    assert_contains(stage_draw(stage, 120, 36, false), "▸ lm_head");
    stage_click(stage, "no adapter");
    assert_true(strstr(text, "q_proj") < strstr(text, "k_proj"));
    assert_true(strstr(text, "k_proj") < strstr(text, "lm_head"));
    stage_close(stage);
}

TEST(the_figures_of_the_table_on_show_are_given_once_it_is_measured)
{
    struct stage *const stage = in_model("--model GPT2 --batch 2,8 --dtype q8_0 --rank 4");
    struct model_figures figures;
    assert_false(model_view_figures(stage->ui.shown, &figures));
    run_cases(stage, SIZE_MAX);
    stage_type(stage, "[");
    require(model_view_figures(stage->ui.shown, &figures));
    assert_true(figures.settings.batch == 2 && figures.settings.rank == 4);
    assert_true(figures.settings.dtype == DTYPE_Q8_0 && figures.cache == CACHE_COLD);
    stage_assert_shows(stage, formatted("%.1f%% (", 100 * figures.overhead.value).text);
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_model_it_offers_the_presets),
        cmocka_unit_test(the_table_fills_in_and_totals_wait_until_it_is_whole),
        cmocka_unit_test(lists_make_tables_to_step_through),
        cmocka_unit_test(a_bad_path_is_explained_and_loses_nothing),
        cmocka_unit_test(enter_opens_a_layer_in_the_live_view),
        cmocka_unit_test(the_panels_tile_every_window),
        cmocka_unit_test(every_state_draws_at_any_size_and_in_ascii),
        cmocka_unit_test(a_disturbed_layer_is_marked_on_its_row),
        cmocka_unit_test(a_heading_sorts_the_layers_and_the_total_stays_last),
        cmocka_unit_test(the_figures_of_the_table_on_show_are_given_once_it_is_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
