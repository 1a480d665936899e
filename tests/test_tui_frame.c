#include <unistd.h>

#include "base/text.h"
#include "support/check.h"
#include "support/files.h"
#include "support/screen.h"
#include "tui/input.h"
#include "tui/widgets/box.h"

/* A view that measures nothing, and has a path for a field. */
static void draw_toy(struct canvas canvas, const struct pane *pane)
{
    const struct canvas inside = box_draw(canvas, "Toy panel", "");
    canvas_print(inside, 0, 0, STYLE_TEXT, "poked %d", *(const int *)pane->state);
}

static void lay_out_toy(const struct pane *pane, struct rect room, struct rect *places)
{
    (void)pane;
    places[0] = room;
}

static void poke(struct pane *pane, int key)
{
    (void)key;
    ++*(int *)pane->state;
}

static const struct field root_field = {"root", "root folder", .option = "--sysroot"};

static const struct view toy_view = {
    '6',
    "Toy",
    (const struct panel[]){{.draw = draw_toy}, {0}},
    lay_out_toy,
    .state_bytes = sizeof(int),
    .fields = (const struct field *const[]){&root_field, NULL},
    .actions =
        (const struct action[]){{"x", "Poke the toy", "Poke", 1, .run = poke}, {.run = NULL}},
};

/* This takes the place of the program's table. */
extern const struct view live_view, sweep_view;
const struct view *const views[] = {&live_view, &sweep_view, &toy_view, NULL};

static struct path scratch;

/* For free(). The file is removed, so that the next export has its name. */
static char *take_file(const char *path)
{
    char *const text = file_read(path);
    unlink(path);
    return text;
}

static size_t count_in(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(a_view_brings_its_tab_keys_help_and_footer)
{
    struct stage *const stage = stage_open("");
    stage_assert_shows(stage, " 1 Live  2 Sweep  6 Toy");
    stage_type(stage, "36xx");
    stage_assert_shows(stage, "poked 2");
    stage_assert_shows(stage, "x Poke");
    assert_null(strstr(stage->text, "Export"));
    stage_type(stage, "?");
    stage_assert_shows(stage, "Poke the toy");
    stage_close(stage);
}

TEST(measuring_goes_on_behind_a_view_that_measures_nothing)
{
    struct stage *const stage = stage_open("--rank 1..8");
    assert_false(stage_type(stage, "6"));
    stage_measure(stage);
    assert_true(stage_finish(stage));
    stage_assert_shows(stage, "MEASURING  1/4  Sweep");
    stage_close(stage);
}

TEST(a_view_starts_with_the_options_of_the_one_before)
{
    struct stage *const stage = stage_open("--dim 64 --seed 9");
    assert_true(stage_type(stage, "h+2"));
    assert_true(stage->spec.problem.out == 96 && stage->spec.problem.seed == 9);
    stage_assert_shows(stage, "0/15");
    stage_close(stage);
}

TEST(a_models_sizes_are_swept_and_repeated_options_are_kept)
{
    struct stage *const stage = stage_open("--model gpt2 --budget p99<2ms --budget=memory<1GiB");
    stage_assert_shows(stage, "the model's 4");
    stage_type(stage, "1c");
    assert_int_equal(stage->ui.shown->form.options.budgets.count, 2);
    assert_contains(stage_draw(stage, 200, 55, false),
                    "run --dim 768x2304 --budget 'p99<2ms,memory<1GiB'");
    stage_close(stage);
}

TEST(every_option_of_run_is_in_the_dialog)
{
    struct stage *const stage = stage_open("");
    stage_type(stage, "o");
    for (const struct option_row *row = option_table; row < option_table + option_count; row++) {
        if (!(row->commands & FOR_RUN) || row >= option_named("--help"))
            continue;
        char chosen[64];
        text_format(chosen, sizeof chosen, "▸ %s ", row->name);
        assert_contains(stage_draw(stage, 80, 24, false), chosen);
        stage_press(stage, INPUT_DOWN);
    }
    stage_close(stage);
}

TEST(an_option_is_set_refused_and_put_back)
{
    struct stage *const stage = stage_open("");
    stage_type(stage, "o");
    stage_draw(stage, 200, 100, false);
    stage_click(stage, "--rslora");
    assert_true(stage_click(stage, "--rslora"));
    assert_true(stage->spec.problem.details.rslora);
    stage_click(stage, "--impl");
    assert_false(stage_type(stage, "\nfsued\n"));
    assert_contains(stage_draw(stage, 200, 100, false), "did you mean 'fused'");
    assert_true(stage_type(stage, "\025fused\n"));
    assert_int_equal(stage->ui.shown->snapshot.result.row_count, 2);
    assert_true(stage_press(stage, INPUT_BACKSPACE));
    assert_int_equal(stage->ui.shown->snapshot.result.row_count, 6);
    stage_close(stage);
}

TEST(a_long_command_wraps_so_that_it_pastes)
{
    struct stage *const stage = stage_open("--dim 512 --sysroot /a/b --csv out.csv --seed 12345");
    stage_type(stage, "c");
    assert_contains(stage_draw(stage, 40, 24, false),
                    "\nloraprof run --dim 512 --seed 12345    \\\n");
    assert_contains(stage->text, "\n--calls 1000 --sysroot /a/b   ");
    assert_true(dialog_frees_mouse(&stage->ui));
    stage_close(stage);
}

TEST(panels_zoom_by_key_and_by_click)
{
    struct stage *const stage = stage_open("");
    stage_measure(stage);
    stage_type(stage, "zz");
    stage_assert_shows(stage, "◆ median");
    assert_null(strstr(stage->text, "Time per call"));
    stage_type(stage, "\033");
    stage_assert_shows(stage, "Time per call");
    stage_click(stage, "Decision");
    assert_null(strstr(stage->text, "Time per call"));
    stage_click(stage, "Decision");
    assert_contains(stage->text, "Time per call");
    stage_close(stage);
}

TEST(clicks_select_rows_fields_keys_and_tabs)
{
    struct stage *const stage = stage_open("");
    stage_draw(stage, 120, 36, false);
    stage_click(stage, "separate");
    assert_contains(stage->text, "Convergence: separate");
    stage_click(stage, "workload");
    stage_click(stage, "workload");
    assert_true(stage_click(stage, "forward"));
    assert_string_equal(stage->spec.workload->name, "forward");
    stage_click(stage, "Export");
    stage_click(stage, "Sweep");
    assert_false(stage->ui.dialog.kind);
    stage_click(stage, "Sweep");
    assert_string_equal(stage->ui.shown->view->name, "Sweep");
    stage_close(stage);
}

TEST(warnings_wait_in_the_log)
{
    struct stage *const stage = stage_open("");
    for (int i = 0; i < 2 * (LOG_ENTRIES + 3); i++)
        ui_warn(&stage->ui, "trouble %d.", i / 2);
    stage_type(stage, "j");
    stage_assert_shows(stage, "! 103");
    stage_type(stage, "!");
    stage_assert_shows(stage, "trouble 102.");
    stage_press(stage, INPUT_END);
    stage_assert_shows(stage, "3 older ones are not kept");
    stage_type(stage, "\033");
    assert_null(strstr(stage_draw(stage, 120, 36, false), "! 103"));
    stage_close(stage);
}

TEST(tab_completes_paths_and_names)
{
    struct stage *const stage = stage_open("");
    file_write(scratch.text, "models/llama-2/config.json", "");
    file_write(scratch.text, "models/llama-3/config.json", "");
    file_write(scratch.text, "models/.hidden", "");
    setenv("HOME", scratch.text, true);
    stage_type(stage, "6=~/mo\t\t");
    assert_string_equal(stage->ui.prompt.typed, "~/models/llama-");
    stage_assert_shows(stage, "llama-2/  llama-3/");
    stage_type(stage, "3\t\n");
    assert_contains(stage->ui.common.options.engine.sysroot, scratch.text);
    stage_assert_shows(stage, "/models/llama-3/]");
    stage_type(stage, "1hhh=merge,forw\t");
    assert_string_equal(stage->ui.prompt.typed, "merge,forward");
    stage_close(stage);
}

TEST(buckets_and_series_are_exported_while_measuring)
{
    struct stage *const stage = stage_open("--workload forward --impl tuned");
    struct pane *const pane = stage->ui.shown;
    stage_type(stage, "ej\n");
    stage_assert_shows(stage, "nothing to export yet");
    stage_measure(stage);
    stage_type(stage, "\n");
    char *text = take_file("loraprof-001.csv");
    assert_contains(text, "workload,impl,in,out,rank,batch,threads,dtype,cache,low_ns,high_ns,"
                          "samples,calls_per_sample,format\r\n"
                          "forward,openblas,4096,4096,16,1,1,f32,warm,19");
    assert_int_equal(count_in(text, ",tuned,"), pane->snapshot.plots[1].histogram.count);
    free(text);

    plots_add_readings(&pane->sensors, &pane->snapshot.result, &stage->ui.machine);
    stage_type(stage, "ejj\t\n");
    text = take_file("loraprof-001.json");
    assert_int_equal(count_in(text, "\"series\": \"cv\""), 100);
    assert_contains(text,
                    "\"series\": \"pressure\", \"seconds\": 5, \"value\": 0.25, \"low\": null");
    assert_null(strstr(text, "temp_c"));
    free(text);
    stage_close(stage);
}

TEST(a_sweep_exports_every_finished_case_in_full)
{
    struct stage *const stage = stage_open("--rank 1..8");
    for (int i = 0; i < 3; i++) {
        stage_measure(stage);
        stage_finish(stage);
    }
    stage_type(stage, "e\n");
    char *const text = take_file("loraprof-001.csv");
    assert_int_equal(count_in(text, ",fused,avx2 4x16,4096,4096,"), 3);
    assert_contains(text, ",Test CPU,");
    free(text);
    stage_close(stage);
}

static int enter_scratch(void **state)
{
    (void)state;
    scratch = scratch_create();
    return chdir(scratch.text);
}

static int leave_scratch(void **state)
{
    (void)state;
    scratch_remove(&scratch);
    return 0;
}

TEST(a_narrow_dialog_gives_the_chosen_options_help_in_full)
{
    struct stage *const stage = stage_open("");
    stage_type(stage, "oj");
    stage_assert_shows(stage, option_named("--workload")->help);
    stage_close(stage);
}

TEST(a_slash_searches_the_options_by_name_and_help)
{
    struct stage *const stage = stage_open("");
    stage_type(stage, "/RANK");
    stage_assert_shows(stage, "▸ --rank ");
    assert_contains(stage->text, "--alpha");
    assert_null(strstr(stage->text, "--seed"));
    assert_true(stage_type(stage, "\n4\n"));
    assert_int_equal(stage->spec.problem.rank, 4);
    assert_true(stage_press(stage, INPUT_BACKSPACE));
    assert_int_equal(stage->spec.problem.rank, 16);

    stage_type(stage, "/share  call");
    stage_assert_shows(stage, "--threads");
    stage_type(stage, "\025qjk\n");
    stage_assert_shows(stage, "no option of this view has those words");
    assert_false(stage->ui.wants_to_quit);
    stage_type(stage, "\033o");
    stage_assert_shows(stage, "--workload");
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_brings_its_tab_keys_help_and_footer),
        cmocka_unit_test(measuring_goes_on_behind_a_view_that_measures_nothing),
        cmocka_unit_test(a_view_starts_with_the_options_of_the_one_before),
        cmocka_unit_test(a_models_sizes_are_swept_and_repeated_options_are_kept),
        cmocka_unit_test(every_option_of_run_is_in_the_dialog),
        cmocka_unit_test(an_option_is_set_refused_and_put_back),
        cmocka_unit_test(a_long_command_wraps_so_that_it_pastes),
        cmocka_unit_test(panels_zoom_by_key_and_by_click),
        cmocka_unit_test(clicks_select_rows_fields_keys_and_tabs),
        cmocka_unit_test(warnings_wait_in_the_log),
        cmocka_unit_test(tab_completes_paths_and_names),
        cmocka_unit_test(buckets_and_series_are_exported_while_measuring),
        cmocka_unit_test(a_sweep_exports_every_finished_case_in_full),
        cmocka_unit_test(a_narrow_dialog_gives_the_chosen_options_help_in_full),
        cmocka_unit_test(a_slash_searches_the_options_by_name_and_help),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
