/* The Check view, with real checks of tiny models. */
#include <unistd.h>

#include "base/sizes.h"
#include "resolve/settings_file.h"
#include "support/check.h"
#include "support/screen.h"
#include "tui/input.h"
#include "tui/views/check/check.h"

#define PAIR "--model merges/base --adapter merges/adapter"
#define CLEAR "\025"

static struct path scratch;

static int enter_scratch(void **state)
{
    (void)state;
    scratch = scratch_create();
    file_write(scratch.text, "ids.txt", "1 5 9 2 6 5 3 5");
    file_write(scratch.text, "misfit/adapter_config.json",
               "{\"peft_type\": \"LORA\", \"r\": 16, \"target_modules\": [\"q_proj\"]}");
    return chdir(scratch.text) || symlink(SOURCE_DIR "/tests/data/whole/merges", "merges") ||
           symlink("../merges/adapter/adapter_model.safetensors",
                   "misfit/adapter_model.safetensors");
}

static int leave_scratch(void **state)
{
    (void)state;
    scratch_remove(&scratch);
    return 0;
}

/* As the session does. */
static void start_check(struct stage *stage)
{
    const struct check_request request = options_check_request(&stage->ui.shown->form.options);
    cpu_set_t cpus;
    require(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    require(stage->ui.shown->view == &check_view && stage->ui.check.state == TASK_WANTED);
    check_task_start(&stage->ui.check, &request, &cpus);
}

static void await_thread(struct stage *stage)
{
    for (int ms = 0; ui_read_check(&stage->ui); ms++) {
        require(ms < PATIENCE_MS);
        usleep(1000);
    }
}

static struct stage *checked(struct stage *stage)
{
    start_check(stage);
    await_thread(stage);
    return stage;
}

/* The answer's first letter is under the header, the fields and the edge of its box. */
static unsigned style_of_answer(struct stage *stage)
{
    stage_draw(stage, 80, 24, false);
    return canvas_at(stage->canvas, 2, 3)->style;
}

static void assert_hides(struct stage *stage, const char *text)
{
    assert_null(strstr(stage_draw(stage, 200, 55, false), text));
}

TEST(it_opens_from_the_model_only_with_an_adapter_file)
{
    struct stage *const stage = stage_open("--model merges/base");
    stage_type(stage, "5C");
    assert_hides(stage, "Check");
    stage_type(stage, "amerges/adapter\n");
    stage_assert_shows(stage, "C Check");
    assert_contains(stage->text, "C checks that the adapter is sound");
    stage_type(stage, "C");
    stage_assert_shows(stage, "Checking the adapter: reading the weights.");
    stage->ui.check.stage = CHECK_SCORING;
    stage->ui.check.fraction = 0.25;
    stage_assert_shows(stage, "running the model on the text");
    stage_assert_shows(stage, " 25%");
    stage_type(stage, "iids\t\n");
    stage_assert_shows(checked(stage), "The adapter is trained");
    assert_contains(stage->text, "On 7 tokens of your text");
    assert_contains(stage->text, "into weights that are already q4_0");
    assert_contains(stage_command(stage), "loraprof check " PAIR " --token-ids ids.txt  ");
    stage_type(stage, "\033");
    stage_assert_shows(stage, "5 Model");
    stage_close(stage);
}

TEST(the_verdict_leads_in_its_colour)
{
    struct stage *const stage = checked(stage_open(PAIR " --merged merges/merged --tokens 16"));
    stage_assert_shows(stage, "Merged: merged holds 100.0%");
    stage_assert_shows(stage, "PASSED");
    stage_assert_shows(stage, "KL from base + adapter");
    assert_int_equal(style_of_answer(stage), STYLE_GOOD | STYLE_BOLD);

    stage_type(stage, "m" CLEAR "merges/tw\t\n");
    assert_hides(stage, "survival");
    stage_assert_shows(checked(stage), "Too strong: ");
    stage_assert_shows(stage, "merged twice");
    assert_int_equal(style_of_answer(stage), STYLE_BAD | STYLE_BOLD);

    stage_type(stage, "m" CLEAR "\niids.txt\n");
    assert_hides(checked(stage), "survival");
    assert_contains(stage_command(stage), PAIR " --token-ids ids.txt  ");
    stage_close(stage);
}

TEST(the_table_switches_sorts_and_scrolls)
{
    struct stage *const stage = checked(stage_open(PAIR " --merged merges/merged --tokens 16"));
    stage_assert_shows(stage, "▸ layers.N.mlp.down_proj");
    stage_type(stage, "ssv");
    stage_assert_shows(stage, "▸ layers.0.mlp.down_proj");
    assert_hides(stage, "count");
    stage_type(stage, "sS");
    stage_assert_shows(stage, "▸ layers.1.self_attn.v_proj");
    assert_null(strstr(stage_draw(stage, 80, 24, false), "layers.0.mlp.down_proj"));
    stage_press(stage, INPUT_END);
    stage_type(stage, "k");
    stage_assert_shows(stage, "▸ layers.0.mlp.down_proj");
    stage_click(stage, "survival");
    stage_assert_shows(stage, "▴survival");
    stage_close(stage);
}

TEST(an_error_says_how_to_go_on)
{
    struct stage *const stage = checked(stage_open(PAIR " --merged merges/adapter --tokens 0"));
    stage_assert_shows(stage, "holds only an adapter");
    stage_assert_shows(stage, "Press a to change the adapter");
    stage_type(stage, "vsje\n");
    stage_assert_shows(stage, "nothing to export yet");
    stage_type(stage, "\033a" CLEAR "\n");
    stage_assert_shows(stage, "check needs --adapter");
    stage_type(stage, "\033m" CLEAR "merges/merged\n");
    stage_assert_shows(checked(stage), "Merged: ");
    stage_close(stage);
}

TEST(an_adapter_that_the_model_view_refuses_is_still_checked)
{
    struct stage *const stage = checked(stage_open("--adapter misfit --merged merges/merged"));
    stage_assert_shows(stage, "The adapter would not load.");
    stage_type(stage, "\033");
    stage_assert_shows(stage, "Choose a model");
    stage_type(stage, "C");
    stage_assert_shows(stage, "The adapter would not load.");
    stage_type(stage, "1");
    stage_assert_shows(stage, "fused");
    stage_close(stage);
}

TEST(a_check_is_kept_until_the_model_has_another_adapter)
{
    struct stage *const stage = stage_open(PAIR " --tokens 0");
    stage_type(stage, "mmerges/merged\n");
    stage_type(checked(stage), "\033\t+C");
    stage_assert_shows(stage, "Merged: ");
    stage_type(stage, "\033a" CLEAR "merges/dora\nC");
    stage_assert_shows(checked(stage), "Adapter dora on ");
    stage_close(stage);
}

TEST(a_cancelled_thread_gives_no_result)
{
    struct stage *const stage = stage_open(PAIR " --merged merges/merged --tokens 16");
    start_check(stage);
    stage_type(stage, "m" CLEAR "merges/twice.gguf\n");
    await_thread(stage);
    stage_assert_shows(stage, "CHECKING");
    stage_assert_shows(checked(stage), "Too strong: ");
    stage_type(stage, "r");
    start_check(stage);
    stage_close(stage);
}

static void assert_saves(struct stage *stage, const char *keys, const char *path, const char *part)
{
    stage_type(stage, keys);
    char *const text = file_read(path);
    assert_contains(text, part);
    assert_null(strstr(text, "OpenBLAS"));
    free(text);
    unlink(path);
}

TEST(it_exports_and_explains_what_the_command_does)
{
    struct stage *const stage = checked(stage_open(PAIR " --merged merges/twice.gguf --tokens 0"));
    assert_saves(stage, "e\n", "loraprof-001.csv", ",too_strong");
    assert_saves(stage, "e\t\n", "loraprof-001.json", "\"too_strong\"");
    assert_saves(stage, "e\t\t\n", "loraprof-001.md",
                 "loraprof check " PAIR " --tokens 0 --merged");
    stage_type(stage, "?");
    stage_assert_shows(stage, "survival");
    stage_close(stage);
}

TEST(its_options_are_not_settings_and_need_an_adapter)
{
    static const struct {
        const char *option, *adapter, *other, *text, *cause;
    } lines[] = {{"--merged", NULL, "--model", "GPT2", "needs --adapter"},
                 {"--tokens", "a", "--csv", "x.csv", "press e"},
                 {"--token-ids", "a", "--url", "http://127.0.0.1:1", "drop --url"}};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct words words = {.operand_count = 0};
        struct options options;
        struct error error;
        line_set(&words.line, lines[i].option, "1");
        line_set(&words.line, "--adapter", lines[i].adapter);
        line_set(&words.line, lines[i].other, lines[i].text);
        assert_false(settings_may_hold(option_named(lines[i].option)));
        assert_false(options_from_words(FOR_UI, &words, NULL, &options, &error));
        assert_contains(error.message, lines[i].cause);
        options_free(&options);
    }
}

TEST(the_panels_fill_a_window_of_any_size)
{
    static const struct check_layout layouts[] = {
        {.is_running = true},   {.answer = 6},          {1, 2, .details = 2},
        {1, 8, 0, 5, 0, false}, {3, 8, 3, 5, 7, false}, {12, 225, 2, 0, 20, false},
    };
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        for (int width = 1; width <= 300; width++) {
            for (int height = 1; height <= 100; height++) {
                struct rect places[CHECK_PANEL_COUNT] = {{0}};
                check_lay_out((struct rect){0, 0, width, height}, layouts[i], places);
                screen_assert_tiles(places, CHECK_PANEL_COUNT, width, height);
            }
        }
    }
}

TEST(it_is_drawn_at_any_size_and_zoom)
{
    static const int widths[] = {1, 3, 8, 41, 80, 121, 300}, heights[] = {1, 3, 6, 12, 24, 90};
    struct stage *const stage = checked(stage_open(PAIR " --merged merges/other.gguf --tokens 16"));
    for (const char *key = "zzzzzzvzrz"; *key; key++) {
        stage_press(stage, *key);
        for (size_t i = 0; i < COUNT_OF(widths); i++)
            for (size_t j = 0; j < COUNT_OF(heights); j++)
                stage_draw(stage, widths[i], heights[j], (i + j) % 2);
        stage_assert_shows(stage, "5 Check");
    }
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_opens_from_the_model_only_with_an_adapter_file),
        cmocka_unit_test(the_verdict_leads_in_its_colour),
        cmocka_unit_test(the_table_switches_sorts_and_scrolls),
        cmocka_unit_test(an_error_says_how_to_go_on),
        cmocka_unit_test(an_adapter_that_the_model_view_refuses_is_still_checked),
        cmocka_unit_test(a_check_is_kept_until_the_model_has_another_adapter),
        cmocka_unit_test(a_cancelled_thread_gives_no_result),
        cmocka_unit_test(it_exports_and_explains_what_the_command_does),
        cmocka_unit_test(its_options_are_not_settings_and_need_an_adapter),
        cmocka_unit_test(the_panels_fill_a_window_of_any_size),
        cmocka_unit_test(it_is_drawn_at_any_size_and_zoom),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
