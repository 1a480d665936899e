#include "base/text.h"
#include "support/check.h"
#include "support/files.h"
#include "support/screen.h"
#include "tui/actions.h"
#include "tui/input.h"
#include "tui/views/live/live.h"

static const struct options *options_of(const struct stage *stage)
{
    return &stage->ui.shown->form.options;
}

static bool has_field(const struct stage *stage, const struct field *field)
{
    const struct field_list list = fields_shown(stage->ui.shown);
    for (size_t i = 0; i < list.count; i++)
        if (list.fields[i] == field)
            return true;
    return false;
}

TEST(a_case_is_isolated_and_has_the_screens_time_limits)
{
    struct stage *stage = stage_open("");
    assert_true(stage->spec.isolated);
    assert_int_equal(stage->spec.rules.min_ns, 1500 * NS_PER_MS);
    assert_int_equal(stage->spec.rules.max_ns, 15 * NS_PER_S);
    assert_true(stage->spec.variant_count > stage->ui.shown->snapshot.result.row_count);
    stage_close(stage);
    stage = stage_open("--time 500ms");
    assert_int_equal(stage->spec.rules.max_ns, 500 * NS_PER_MS);
    stage_close(stage);
}

TEST(one_key_steps_the_rank_and_drops_the_old_results)
{
    struct stage *const stage = stage_open("--rank 12");
    stage_measure(stage);
    assert_true(stage_type(stage, " +"));
    assert_int_equal(stage->spec.problem.rank, 16);
    assert_int_equal(stage->ui.shown->snapshot.result.variants[0].samples, 0);
    assert_int_equal(stage->ui.shown->snapshot.plots[0].histogram.count, 0);
    assert_false(stage->ui.paused);
    stage_type(stage, "----");
    assert_int_equal(stage->spec.problem.rank, 1);
    assert_false(stage_type(stage, "-"));
    assert_false(stage_type(stage, "=4096\n+"));
    assert_int_equal(stage->spec.problem.rank, MAX_RANK);
    stage_close(stage);
}

TEST(sizes_step_through_common_widths)
{
    struct stage *const stage = stage_open("--dim 512x11008");
    stage_type(stage, "h-h+");
    assert_int_equal(stage->spec.problem.in, 768);
    assert_int_equal(stage->spec.problem.out, 8192);
    stage_close(stage);
}

TEST(lists_are_stepped_through)
{
    struct stage *const stage = stage_open("--rank 3,50,7 --dim 64x128,256x32");
    stage_type(stage, "1++");
    assert_int_equal(stage->spec.problem.rank, 7);
    stage_type(stage, "+h+");
    assert_int_equal(stage->spec.problem.rank, 3);
    assert_int_equal(stage->spec.problem.in, 256);
    assert_int_equal(stage->spec.problem.out, 32);
    stage_close(stage);
}

TEST(values_are_typed_and_edited)
{
    struct stage *const stage = stage_open("");
    assert_true(stage_type(stage, "=9\02524×\177\n"));
    assert_int_equal(stage->spec.problem.rank, 24);
    stage_type(stage, "\t\t\t\nCold\n");
    assert_int_equal(stage->spec.problem.cache, CACHE_COLD);
    assert_false(stage_type(stage, "=\n"));
    assert_false(stage->ui.prompt.accept || stage->ui.dialog.kind);
    stage_type(stage, "=");
    for (int i = 0; i < 2 * PROMPT_SIZE; i++)
        stage_type(stage, "7");
    assert_int_equal(strlen(stage->ui.prompt.typed), sizeof stage->ui.prompt.typed - 1);
    stage_close(stage);
}

TEST(a_bad_value_keeps_the_old_case)
{
    static const char *const attempts[] = {"=0\n", "=-4\n", "=4097\n", "=q\n",
                                           "=99999999999999999999999\n"};
    struct stage *const stage = stage_open("");
    for (size_t i = 0; i < sizeof attempts / sizeof *attempts; i++) {
        assert_false(stage_type(stage, attempts[i]));
        assert_contains(stage->ui.prompt.fault.message, "rank");
        assert_false(stage_type(stage, "\033"));
        assert_false(stage->ui.prompt.accept || stage->ui.dialog.kind);
        assert_int_equal(options_of(stage)->plan.axes[AXIS_RANK].values[0], 16);
    }
    stage_type(stage, "hhh=foward\n");
    assert_contains(stage_draw(stage, 80, 24, false), "did you mean 'forward'?");
    stage_close(stage);
}

TEST(calls_per_adapter_need_no_new_measurement)
{
    struct stage *const stage = stage_open("");
    stage_measure(stage);
    assert_false(stage_type(stage, "\t\t\t\t\t+"));
    assert_int_equal(options_of(stage)->calls, 2000);
    assert_false(stage_type(stage, "=64\n"));
    assert_contains(stage_draw(stage, 120, 36, false), "at 64 calls");
    stage_close(stage);
}

TEST(ignored_fields_are_skipped_and_keep_their_values)
{
    struct stage *const stage = stage_open("--batch 8");
    stage_type(stage, "hhh=merge\n\t\t\t\t\t");
    assert_ptr_equal(stage->ui.shown->focus, &cache_field);
    assert_null(strstr(stage_draw(stage, 80, 24, false), "batch"));
    stage_type(stage, "\t\t=null\n\t");
    assert_ptr_equal(stage->ui.shown->focus, &workload_field);
    stage_type(stage, "=layer\n");
    assert_int_equal(stage->spec.problem.batch, 8);
    assert_int_equal(stage->spec.problem.in, 4096);
    stage_close(stage);
}

TEST(the_selection_wraps_and_outlasts_a_new_rank)
{
    struct stage *const stage = stage_open("--workload forward --impl tuned,scalar");
    assert_int_equal(live_of(stage->ui.shown)->selected, 1);
    stage_press(stage, INPUT_UP);
    stage_type(stage, "k+");
    assert_int_equal(live_of(stage->ui.shown)->selected, 2);
    stage_press(stage, INPUT_DOWN);
    assert_int_equal(live_of(stage->ui.shown)->selected, 0);
    stage_close(stage);
}

TEST(pause_and_watch_follow_the_phase)
{
    struct stage *const stage = stage_open("");
    assert_false(stage_type(stage, " "));
    assert_true(stage->ui.paused);
    assert_false(stage_type(stage, " ww"));
    assert_false(stage->ui.paused || options_of(stage)->watch);
    stage_finish(stage);
    assert_false(stage_type(stage, " "));
    assert_contains(stage->ui.notice.text, "ended");
    assert_true(stage_type(stage, "w"));
    assert_true(options_of(stage)->watch);
    assert_string_equal(stage->ui.notice.text, "");
    stage_close(stage);
}

TEST(escape_closes_and_never_quits)
{
    struct stage *const stage = stage_open("");
    assert_false(stage_type(stage, "?\033e\033=\033\033"));
    assert_false(stage->ui.prompt.accept || stage->ui.dialog.kind);
    assert_false(stage->ui.wants_to_quit);
    stage_type(stage, "q");
    assert_true(stage->ui.wants_to_quit);
    stage_close(stage);
}

TEST(the_help_starts_with_the_words_and_lists_every_action)
{
    struct stage *const stage = stage_open("");
    for (size_t view = 0; views[view]; view++) {
        stage_press(stage, views[view]->key);
        stage_type(stage, "?");
        stage_assert_shows(stage, formatted("│ %s ", views[view]->glossary->word).text);
        const struct action_list list = actions_of(stage->ui.shown);
        for (size_t i = 0; i < list.count; i++)
            assert_contains(stage->text, formatted("%.40s", list.actions[i]->help).text);
        stage_press(stage, INPUT_END);
        assert_contains(stage_draw(stage, 80, 24, false), "Repaint the screen");
        stage_press(stage, INPUT_ESCAPE);
    }
    stage_close(stage);
}

TEST(the_number_type_waits_out_a_workload_that_has_only_f32)
{
    struct stage *const stage = stage_open("");
    assert_true(stage_type(stage, "\t\t=q4_0\n"));
    assert_int_equal(stage->spec.problem.dtype, DTYPE_Q4_0);
    stage_type(stage, "hhhhh=forward\n");
    assert_int_equal(stage->spec.problem.dtype, DTYPE_F32);
    assert_false(has_field(stage, &dtype_field));
    stage_type(stage, "=dora\n");
    assert_int_equal(stage->spec.problem.dtype, DTYPE_Q4_0);
    stage_close(stage);
}

TEST(threads_go_up_to_the_cpus)
{
    struct stage *const stage = stage_open("");
    assert_false(stage_type(stage, "\t\t\t\t++++++"));
    assert_int_equal(stage->spec.problem.threads, 6);
    stage_type(stage, "=7\n");
    assert_contains(stage->ui.prompt.fault.message, "6 CPUs");
    stage->ui.cpus = 1;
    assert_false(has_field(stage, &threads_field));
    stage_close(stage);
}

TEST(adapters_and_launch_show_only_where_they_matter)
{
    struct stage *const stage = stage_open("");
    assert_false(has_field(stage, &adapters_field));
    stage_type(stage, "hhh=mixed\n\t\t\t\t\t+");
    assert_int_equal(stage->spec.problem.adapters, 16);
    assert_false(has_field(stage, &launch_field));
    stage_close(stage);
}

TEST(a_long_row_of_fields_scrolls_to_the_focus)
{
    struct stage *const stage = stage_open("--dim 1048576 --batch 65536 --calls 123456789");
    assert_contains(stage_draw(stage, 80, 24, false), "threads 1  ›");
    stage_type(stage, "hhhh");
    assert_contains(stage_draw(stage, 80, 24, false), "calls[123456789]");
    assert_contains(stage->text, "‹");
    stage_close(stage);
}

TEST(the_prompt_lists_every_workload_at_80x24)
{
    struct stage *const stage = stage_open("");
    stage_type(stage, "hhh=");
    const char *const screen = stage_draw(stage, 80, 24, false);
    for (size_t i = 0; i < catalog_count(DEVICE_CPU); i++)
        assert_contains(screen, catalog_at(DEVICE_CPU, i)->name);
    assert_contains(screen, cycle_workload.summary);
    assert_contains(stage_draw(stage, 80, 40, false), null_workload.summary);
    stage_close(stage);
}

TEST(the_footer_offers_a_pause_only_while_there_is_work)
{
    struct stage *const stage = stage_open("");
    stage_assert_shows(stage, "Space Pause");
    stage_type(stage, " ");
    stage_assert_shows(stage, "Space Go on");
    stage_type(stage, " ");
    stage_measure(stage);
    stage_finish(stage);
    assert_contains(stage_draw(stage, 200, 55, false), "r Rerun");
    assert_null(strstr(stage->text, "Space"));
    stage_close(stage);
}

static void write_model(const struct path *folder, int hidden_size)
{
    char config[256];
    text_format(config, sizeof config,
                "{\"model_type\": \"llama\", \"hidden_size\": %d, \"intermediate_size\": 96, "
                "\"num_hidden_layers\": 2, \"num_attention_heads\": 4, \"vocab_size\": 100}",
                hidden_size);
    file_write(folder->text, "config.json", config);
}

TEST(a_model_is_read_again_only_when_named_or_rerun)
{
    const struct path folder = scratch_create();
    char arguments[256];
    write_model(&folder, 64);
    text_format(arguments, sizeof arguments, "--model %s --targets q_proj,up_proj", folder.text);
    struct stage *const stage = stage_open(arguments);
    const struct problem *const problem = &stage->spec.problem;
    write_model(&folder, 128);
    assert_true(stage_type(stage, "+"));
    assert_true(problem->rank == 32 && problem->in == 64);
    assert_true(stage_type(stage, "5+"));
    assert_true(problem->rank == 64 && problem->in == 64);
    assert_true(stage_type(stage, "r"));
    assert_int_equal(problem->in, 128);
    write_model(&folder, 256);
    stage_type(stage, "p");
    stage_type(stage, folder.text);
    assert_true(stage_type(stage, "\n"));
    assert_int_equal(problem->in, 256);
    scratch_remove(&folder);
    assert_true(stage_type(stage, "-"));
    assert_false(stage_type(stage, "r"));
    assert_contains(stage->ui.notice.text, "No such file");
    stage_close(stage);
}

static void assert_keys_exist(const struct action *action)
{
    for (; action && action->run; action++)
        for (const char *names = action->keys ? action->keys : action->key_names; *names;)
            if (input_next_key(&names) == INPUT_NONE)
                fail_msg("\"%s\" names an unknown key", action->help);
}

TEST(every_action_names_keys_that_exist)
{
    assert_keys_exist(frame_actions);
    for (size_t i = 0; views[i]; i++) {
        assert_keys_exist(views[i]->actions);
        for (const struct view *const *inner = views[i]->inner; *inner; inner++)
            assert_keys_exist((*inner)->actions);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_action_names_keys_that_exist),
        cmocka_unit_test(a_model_is_read_again_only_when_named_or_rerun),
        cmocka_unit_test(a_case_is_isolated_and_has_the_screens_time_limits),
        cmocka_unit_test(one_key_steps_the_rank_and_drops_the_old_results),
        cmocka_unit_test(sizes_step_through_common_widths),
        cmocka_unit_test(lists_are_stepped_through),
        cmocka_unit_test(values_are_typed_and_edited),
        cmocka_unit_test(a_bad_value_keeps_the_old_case),
        cmocka_unit_test(calls_per_adapter_need_no_new_measurement),
        cmocka_unit_test(ignored_fields_are_skipped_and_keep_their_values),
        cmocka_unit_test(the_selection_wraps_and_outlasts_a_new_rank),
        cmocka_unit_test(pause_and_watch_follow_the_phase),
        cmocka_unit_test(escape_closes_and_never_quits),
        cmocka_unit_test(the_help_starts_with_the_words_and_lists_every_action),
        cmocka_unit_test(the_number_type_waits_out_a_workload_that_has_only_f32),
        cmocka_unit_test(threads_go_up_to_the_cpus),
        cmocka_unit_test(adapters_and_launch_show_only_where_they_matter),
        cmocka_unit_test(a_long_row_of_fields_scrolls_to_the_focus),
        cmocka_unit_test(the_prompt_lists_every_workload_at_80x24),
        cmocka_unit_test(the_footer_offers_a_pause_only_while_there_is_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
