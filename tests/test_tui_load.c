#include "support/check.h"
#include "support/screen.h"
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
    row->first_token.p50 = 300e6;
    row->inter_token.p50 = (double)ns;
    row->inter_token_digest =
        (struct histogram_digest){2, {{0.95F * ns, ns, 300}, {ns, 1.2F * ns, 100}}};
    row->queued = 3;
    row->step_rows = 7;
    row->kv = (struct load_kv){2e6, 1e6, 0.5};
    if (!is_baseline)
        row->overhead = (struct estimate){0.1, 0.08, 0.12};
}

static void send_news(struct stage *stage, double seconds, enum load_stop stop)
{
    static struct load_result news;
    struct load_series *const series = &stage->ui.loads;
    load_series_begin(series);
    load_result_init(&news, &series->runs[series->begun - 1].result.spec);
    news.phase = LOAD_SERVING;
    news.fraction = seconds / 10;
    for (size_t i = 0; i < news.spec.server_count; i++)
        fill_row(&news.rows[i], seconds, i + 1 == news.spec.server_count);
    if (stop != LOAD_RUNNING)
        load_result_end(&news, stop);
    load_series_take(series, &news);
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
    static const char *const live[] = {"SERVING", " 40%",    "22.0 ms", "+10.0%",
                                       "300 ms",  "KV pool", "7 rows",  "3 waiting"};
    for (size_t i = 0; i < sizeof live / sizeof *live; i++)
        stage_assert_shows(stage, live[i]);
    assert_null(strstr(stage->text, "Budget"));
    send_news(stage, 10, LOAD_DONE);
    stage_assert_shows(stage, "LOAD DONE");
    stage_assert_shows(stage, "With 8 adapters, the typical ITL");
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
    assert_true(spec->server_count == 3 && spec->network.dtype == DTYPE_BF16);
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
    assert_true(load_series_has_work(&stage->ui.loads));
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
    struct load_result *const news = calloc(1, sizeof *news);
    require(news);
    load_result_init(news, load_series_begin(&stage->ui.loads));
    load_result_fail(news, &(struct error){"it needs 9 GiB"});
    load_series_take(&stage->ui.loads, news);
    free(news);
    stage_assert_shows(stage, "it needs 9 GiB");
    assert_null(strstr(stage->text, "Queue"));
    stage_close(stage);
}

static void assert_tiles(int width, int height, struct load_layout request)
{
    struct rect places[LOAD_PANEL_COUNT] = {{0}};
    load_lay_out((struct rect){0, 0, width, height}, request, places);
    screen_assert_tiles(places, LOAD_PANEL_COUNT, width, height);
    if (width >= 80 && height >= 21 && request.servers == 2)
        require(places[LOAD_PANEL_LATENCY].height >= 6 &&
                places[request.has_ended ? LOAD_PANEL_REMARKS : LOAD_PANEL_POOL].height >= 6);
}

TEST(the_panels_tile_every_window)
{
    for (int servers = 0; servers <= MAX_SERVERS; servers += 2)
        for (int width = 1; width <= 220; width++)
            for (int height = 1; height <= 70; height++)
                for (int has_ended = 0; has_ended < 2; has_ended++)
                    assert_tiles(width, height, (struct load_layout){servers, has_ended});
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
        cmocka_unit_test(a_list_runs_its_loads_in_turn),
        cmocka_unit_test(refusals_are_shown_in_place),
        cmocka_unit_test(the_panels_tile_every_window),
        cmocka_unit_test(every_panel_draws_at_any_size_and_in_ascii),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
