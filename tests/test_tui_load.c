#include "support/check.h"
#include "support/screen.h"
#include "tui/session/load_runner.h"
#include "tui/views/load/load.h"

static struct stage *in_load(const char *arguments)
{
    struct stage *const stage = stage_open(arguments);
    stage_type(stage, "5L");
    return stage;
}

/* A token takes 20 ms, and 22 with adapters. */
static void fill_row(struct load_row *row, double seconds, bool is_baseline)
{
    const float ns = is_baseline ? 20e6F : 22e6F;
    row->duration_ns = seconds * NS_PER_S;
    row->tokens = 400;
    row->adapters_used = row->adapters;
    row->tokens_per_s = 8e9 / (double)ns;
    row->typical_ns[MEASURE_DECODING] = (double)ns;
    row->typical_ns[MEASURE_FIRST_TOKEN] = 300e6;
    row->first_token.p50 = 300e6;
    row->inter_token.p50 = (double)ns;
    row->inter_token_digest =
        (struct histogram_digest){2, {{0.95F * ns, ns, 300}, {ns, 1.2F * ns, 100}}};
    row->queued = 3;
    row->step_rows = 7;
    row->kv = (struct load_kv){2e6, 1e6, 0.5};
    if (!is_baseline)
        row->overheads[MEASURE_DECODING] = (struct estimate){0.1, 0.08, 0.12};
}

static void send_news(struct stage *stage, double seconds, enum load_stop stop)
{
    static struct load_result latest;
    struct load_series *const series = &stage->ui.loads;
    load_series_begin(series);
    load_result_init(&latest, &series->runs[series->begun - 1].result.spec);
    latest.phase = LOAD_SERVING;
    latest.fraction = seconds / 10;
    for (size_t i = 0; i < latest.spec.side_count; i++)
        fill_row(&latest.rows[i], seconds, i + 1 == latest.spec.side_count);
    if (stop != LOAD_RUNNING)
        load_result_end(&latest, stop);
    load_series_take(series, &latest);
}

TEST(a_load_shows_its_course_and_then_its_remarks)
{
    struct stage *const stage = in_load("--model Qwen2.5-0.5B --rank 8 --budget median<21ms");
    stage_assert_shows(stage, "Qwen2.5-0.5B in q8_0, random weights, rank 8");
    stage_assert_shows(stage, "no request has had two tokens yet");
    send_news(stage, 2, LOAD_RUNNING);
    send_news(stage, 2, LOAD_RUNNING);
    send_news(stage, 4, LOAD_RUNNING);
    assert_int_equal(stage->ui.loads.runs->traces[TRACE_QUEUED].count, 2);
    static const char *const live[] = {"SERVING", " 40%",   "45.5 tok/s",
                                       "+10.0%",  "300 ms", "8 adapters add 10.0% (8.0 to 12.0)"};
    static const char *const details[] = {"22.0 ms", "KV pool", "7 rows", "3 waiting"};
    for (size_t i = 0; i < COUNT_OF(live); i++)
        stage_assert_shows(stage, live[i]);
    for (size_t i = 0; i < COUNT_OF(details); i++)
        assert_contains(stage->text, details[i]);
    assert_null(strstr(stage->text, "Budget"));
    send_news(stage, 10, LOAD_DONE);
    stage_assert_shows(stage, "LOAD DONE");
    stage_assert_shows(stage, "failed, at 22.0 ms");
    assert_null(strstr(stage->text, "nan"));

    stage_type(stage, "\033L");
    stage_assert_shows(stage, "LOAD DONE");
    stage_close(stage);
}

TEST(fields_change_the_load_and_its_command)
{
    struct stage *const stage = in_load("--model Qwen3-0.6B --batch 4 --time 1s");
    stage_type(stage, "+\t=2.5\n\t=1,4\n\t=bf16\n");
    const struct load_spec *const spec = load_series_begin(&stage->ui.loads);
    require(spec);
    assert_true(spec->traffic.concurrency == 16 && spec->traffic.rate == 2.5);
    assert_true(spec->side_count == 3 && spec->dtype == DTYPE_BF16);
    stage_type(stage, "c");
    assert_contains(stage_draw(stage, 200, 55, false),
                    "loraprof load --model Qwen3-0.6B --adapters 1,4 --dtype bf16 --concurrency 16 "
                    "--rate 2.5  ");
    stage_close(stage);
}

TEST(a_stopped_load_keeps_its_figures_and_drops_later_news)
{
    struct stage *const stage = in_load("--model Qwen2.5-0.5B");
    send_news(stage, 2, LOAD_RUNNING);
    stage_type(stage, "s");
    send_news(stage, 4, LOAD_DONE);
    stage_assert_shows(stage, "These figures are partial");
    assert_near(stage->ui.loads.runs->result.rows->duration_ns, 2e9, 1);
    stage_type(stage, "\033L");
    stage_assert_shows(stage, "45.5 tok/s");
    stage_type(stage, "r");
    assert_true(load_series_has_work(&stage->ui.loads));
    stage_close(stage);
}

static void leave_by(struct stage *stage, const char *key)
{
    static struct load_runner runner;
    stage_type(stage, key);
    assert_false(load_runner_follow(&runner, &stage->ui, NULL, NULL));
}

TEST(leaving_keeps_every_figure_and_a_list_goes_on)
{
    struct stage *const stage = in_load("--model Qwen2.5-0.5B");
    struct load_series *const series = &stage->ui.loads;
    stage_type(stage, "=1,2,4\n");
    send_news(stage, 10, LOAD_DONE);
    send_news(stage, 2, LOAD_RUNNING);
    leave_by(stage, "1");
    stage_assert_shows(stage, "its figures are kept");
    stage_type(stage, "5L");
    stage_assert_shows(stage, "load 2 of 3");
    stage_assert_shows(stage, "These figures are partial");
    assert_int_equal(series->runs[0].result.stop, LOAD_DONE);
    assert_ptr_equal(load_series_begin(series), &series->runs[2].result.spec);

    leave_by(stage, "\033");
    stage_type(stage, "L");
    const struct load_spec *const again = load_series_begin(series);
    assert_true(again && again->traffic.concurrency == 4);
    stage_close(stage);
}

TEST(a_change_asks_before_it_drops_loads)
{
    struct stage *const stage = in_load("--model Qwen2.5-0.5B");
    send_news(stage, 20, LOAD_DONE);
    stage_type(stage, "+");
    assert_contains(stage->ui.notice.text, "drops the unsaved figures of 1 load");
    stage_type(stage, "+");
    assert_int_equal(stage->ui.loads.begun, 0);

    send_news(stage, 1, LOAD_DONE);
    stage_type(stage, "\033+");
    assert_contains(stage->ui.notice.text, "drops the unsaved figures of 1 load");
    assert_int_equal(stage->ui.loads.begun, 1);
    stage_type(stage, "+");
    assert_int_equal(stage->ui.loads.begun, 0);
    stage_close(stage);
}

TEST(no_view_loses_its_finished_cases_by_being_left)
{
    struct stage *const stage = stage_open("--model Qwen2.5-0.5B");
    for (size_t view = 0; views[view]; view++) {
        stage_press(stage, views[view]->key);
        struct pane *const pane = stage->ui.shown;
        if (pane->view->options == FOR_TUNE)
            stage_type(stage, "s");
        if (!pane->view->cases)
            continue;
        stage_measure(stage);
        stage_finish(stage);
        stage_type(stage, "123456");
        stage_press(stage, views[view]->key);
        assert_ptr_equal(stage->ui.shown, pane);
        assert_int_equal(pane->queue.ended_count, 1);
    }
    stage_close(stage);
}

TEST(a_long_case_is_not_dropped_for_another_view_at_one_key)
{
    struct stage *const stage = stage_open("--dim 64 --watch");
    struct pane *const live = stage->ui.shown;
    live->queue.spent_ns = 600 * NS_PER_S;
    stage_type(stage, "62");
    assert_contains(stage->ui.notice.text, "that Live has measured");
    assert_string_equal(stage->ui.shown->view->name, "Machine");
    assert_ptr_equal(stage->ui.measuring, live);
    assert_true(stage_type(stage, "2"));
    assert_string_equal(stage->ui.shown->view->name, "Sweep");
    stage_close(stage);
}

TEST(a_list_runs_its_loads_in_turn)
{
    struct stage *const stage = in_load("--model Qwen2.5-0.5B");
    stage_type(stage, "=1,4\n");
    send_news(stage, 10, LOAD_DONE);
    send_news(stage, 2, LOAD_RUNNING);
    stage_assert_shows(stage, "load 2 of 2, 4 at once");
    stage_type(stage, "[");
    stage_assert_shows(stage, "load 1 of 2, 1 at once");
    stage_type(stage, "=1..100+1\n");
    stage_assert_shows(stage, "64 loads at most");
    assert_false(load_series_has_work(&stage->ui.loads));
    stage_type(stage, "\033");
    assert_string_equal(stage->ui.shown->view->name, "Model");
    stage_close(stage);
}

TEST(refusals_are_shown_in_place)
{
    struct stage *const stage = in_load("--model GPT2");
    stage_assert_shows(stage, "GPT2 is a gpt2 model, and the decoder is Llama's");
    assert_string_equal(stage->ui.shown->view->name, "Model");
    stage_type(stage, "mj\nL");
    struct load_result *const latest = calloc(1, sizeof *latest);
    require(latest);
    load_result_init(latest, load_series_begin(&stage->ui.loads));
    load_result_fail(latest, &(struct error){"it needs 9 GiB"});
    load_series_take(&stage->ui.loads, latest);
    free(latest);
    stage_assert_shows(stage, "it needs 9 GiB");
    assert_null(strstr(stage->text, "Queue"));
    stage_close(stage);
}

static void assert_tiles(int width, int height, struct load_layout request)
{
    struct rect places[LOAD_PANEL_COUNT] = {{0}};
    load_lay_out((struct rect){0, 0, width, height}, request, places);
    screen_assert_tiles(places, LOAD_PANEL_COUNT, width, height);
    if (width >= 80 && height >= 21 && request.sides == 2 && request.restart_rows == 0)
        require(places[request.has_ended ? LOAD_PANEL_REMARKS : LOAD_PANEL_LATENCY].height >= 6);
}

TEST(the_panels_tile_every_window)
{
    for (int sides = 0; sides <= MAX_SIDES; sides = sides ? 8 * sides : 2)
        for (int width = 1; width <= 220; width++)
            for (int height = 1; height <= 70; height++)
                for (int mode = 0; mode < 16; mode++)
                    assert_tiles(width, height,
                                 (struct load_layout){2,
                                                      mode & 8 || sides == 0 ? 0 : 4 * (sides - 1),
                                                      sides, mode & 4, mode & 2, true, mode & 1});
}

TEST(it_says_which_settings_differ_from_the_model_view)
{
    struct stage *const stage = stage_open("--model Qwen2.5-0.5B");
    stage_type(stage, "5");
    do
        stage_measure(stage);
    while (stage_finish(stage));
    stage_type(stage, "Lf");
    assert_contains(stage_draw(stage, 200, 55, false),
                    "This load has 8 at once in place of batch 1, 8 adapters in place of 1, q8_0 "
                    "in place of f32.");
    stage_close(stage);
}

TEST(it_says_so_before_the_model_is_measured_too)
{
    struct stage *const stage = stage_open("--model Qwen2.5-0.5B");
    stage_type(stage, "5Lf");
    assert_contains(
        stage_draw(stage, 200, 55, false),
        "Model times the linear layers alone. This load has 8 at once in place of batch 1");
    stage_close(stage);
}

TEST(a_watch_puts_the_figures_before_a_restart_beside_the_new_ones)
{
    struct stage *const stage = stage_open("--url user:hunter2@127.0.0.1:1/v1 --watch");
    struct load_series *const series = &stage->ui.loads;
    for (int restart = 0; restart < MAX_SERIES_LOADS + 2; restart++) {
        send_news(stage, 2, LOAD_DONE);
        assert_true(load_series_has_work(series));
        send_news(stage, 1, LOAD_RUNNING);
        if (restart == 0)
            stage_assert_shows(stage, "Before and after each restart");
    }
    assert_int_equal(series->begun, MAX_SERIES_LOADS);
    assert_contains(stage_command(stage), "loraprof load --watch --url http://127.0.0.1:1  ");
    stage_type(stage, "/url\n");
    assert_null(strstr(stage_draw(stage, 200, 55, false), "hunter2"));
    stage_type(stage, "\n");
    assert_null(strstr(stage_draw(stage, 200, 55, false), "hunter2"));
    stage_close(stage);
}

TEST(every_panel_draws_at_any_size_and_in_ascii)
{
    static const int widths[] = {1, 3, 9, 14, 24, 60, 112, 170}, heights[] = {1, 4, 5, 7, 24, 60};
    struct stage *const stage = in_load("--model Qwen2.5-0.5B --adapters 1..64");
    send_news(stage, 2, LOAD_RUNNING);
    send_news(stage, 4, LOAD_RUNNING);
    for (int panel = 0; panel < LOAD_PANEL_COUNT; panel++, stage_type(stage, "z"))
        for (size_t i = 0; i < 48; i++)
            assert_null(strstr(stage_draw(stage, widths[i % 8], heights[i / 8], true), "??"));
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_load_shows_its_course_and_then_its_remarks),
        cmocka_unit_test(fields_change_the_load_and_its_command),
        cmocka_unit_test(a_stopped_load_keeps_its_figures_and_drops_later_news),
        cmocka_unit_test(leaving_keeps_every_figure_and_a_list_goes_on),
        cmocka_unit_test(a_change_asks_before_it_drops_loads),
        cmocka_unit_test(no_view_loses_its_finished_cases_by_being_left),
        cmocka_unit_test(a_long_case_is_not_dropped_for_another_view_at_one_key),
        cmocka_unit_test(a_list_runs_its_loads_in_turn),
        cmocka_unit_test(refusals_are_shown_in_place),
        cmocka_unit_test(it_says_which_settings_differ_from_the_model_view),
        cmocka_unit_test(it_says_so_before_the_model_is_measured_too),
        cmocka_unit_test(a_watch_puts_the_figures_before_a_restart_beside_the_new_ones),
        cmocka_unit_test(the_panels_tile_every_window),
        cmocka_unit_test(every_panel_draws_at_any_size_and_in_ascii),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
