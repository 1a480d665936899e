#include <unistd.h>

#include "base/text.h"
#include "support/check.h"
#include "support/files.h"
#include "support/screen.h"
#include "tui/input.h"

static struct path home;
static struct startup startup;

static struct stage *open_with(const char *arguments)
{
    struct stage *const stage = stage_open(arguments);
    struct error error;
    startup_free(&startup);
    startup = (struct startup){.path = {""}};
    require(startup_load(&stage->options.words, NULL, &startup, ui_listener(&stage->ui), &error));
    require(preferences_open(&stage->ui.preferences, &startup, ui_listener(&stage->ui), &error));
    return stage;
}

static void assert_saved(const char *part)
{
    char *const text = file_read(startup.path.text);
    assert_contains(text, part);
    free(text);
}

TEST(t_goes_round_the_themes_and_leaves_the_case_running)
{
    struct stage *const stage = open_with("--theme dark");
    assert_int_equal(stage->ui.preferences.theme.background.value, 0x1c1c1c);
    assert_false(stage_type(stage, "ttt"));
    stage_assert_shows(stage, "Theme 5 of 7: light");
    assert_int_equal(stage->ui.preferences.theme.background.value, 0xffffff);
    assert_true(stage->ui.wants_repaint);
    stage_type(stage, "TTTTT");
    stage_assert_shows(stage, "Theme 7 of 7: terminal");
    assert_int_not_equal(access(startup.path.text, F_OK), 0);
    stage_close(stage);
}

TEST(a_file_has_its_turn_and_is_read_anew)
{
    file_write(home.text, "own.theme", "accent = red");
    struct stage *const stage = open_with("--theme own.theme");
    file_write(home.text, "own.theme", "accent = blue\noops");
    stage_type(stage, "tT");
    assert_int_equal(stage->ui.preferences.theme.roles[STYLE_ACCENT].value, 4);
    stage_assert_shows(stage, "own.theme:2: expected ROLE = COLOUR");

    stage_press(stage, INPUT_CTRL_S);
    stage_press(stage, INPUT_ENTER);
    assert_saved("theme = /");
    unlink("own.theme");
    stage_type(stage, "tT");
    stage_assert_shows(stage, "is no theme");
    stage_close(stage);

    struct stage *const next = open_with("");
    assert_contains(next->ui.notice.text, "settings.ini:3: ");
    assert_int_equal(next->ui.preferences.theme.roles[STYLE_ACCENT].kind, COLOUR_RGB);
    stage_close(next);
}

TEST(options_are_saved_only_when_chosen)
{
    unlink(startup.path.text);
    struct stage *const stage = open_with("--dim 512 --no-mouse --force");
    stage_type(stage, "+6");
    stage_press(stage, INPUT_CTRL_S);
    stage_press(stage, INPUT_ESCAPE);
    assert_int_not_equal(access(startup.path.text, F_OK), 0);
    stage_press(stage, INPUT_CTRL_S);
    stage_press(stage, INPUT_ENTER);
    assert_saved("format = 1\ntheme = default\n");
    stage_press(stage, INPUT_CTRL_S);
    stage_press(stage, INPUT_DOWN);
    stage_assert_shows(stage, "the theme and the options of Live");
    stage_assert_shows(stage, "--rank 32 --theme default --no-mouse ");
    stage_press(stage, INPUT_ENTER);
    assert_saved("rank = 32\nno-mouse = true\n");

    file_write(home.text, "loraprof/settings.ini", "format = 9");
    stage_press(stage, INPUT_CTRL_S);
    stage_press(stage, INPUT_ENTER);
    assert_non_null(stage->ui.dialog.kind);
    assert_contains(stage->ui.dialog.fault.message, "is left alone");
    for (int side = 1; side < 90; side++)
        stage_draw(stage, side, 1 + side / 3, false);
    stage_close(stage);
}

TEST(each_plugin_of_a_list_is_saved_by_its_whole_path)
{
    file_write(home.text, "loraprof/settings.ini", "format = 1");
    struct stage *const stage = open_with("--workload forward --plugin a,b.so --plugin c.so");
    char expected[3 * sizeof home];
    struct path real;
    file_write(home.text, "a,b.so", "");
    file_write(home.text, "c.so", "");
    require(realpath(home.text, real.text));
    stage_type(stage, "\023j\n");
    text_format(expected, sizeof expected, "plugin = %s/a,b.so,%s/c.so\n", real.text, real.text);
    assert_saved(expected);
    stage_close(stage);
}

/* A virtual environment's Python is a link, whose target has none of its packages. */
TEST(a_link_is_saved_and_not_its_target)
{
    file_write(home.text, "loraprof/settings.ini", "format = 1");
    struct stage *const stage = open_with("--python ./venv/python");
    char expected[2 * sizeof home];
    struct path real;
    file_write(home.text, "venv/system", "");
    require(symlink("system", "venv/python") == 0 && realpath(home.text, real.text));
    stage_type(stage, "\023j\n");
    text_format(expected, sizeof expected, "python = %s/venv/python\n", real.text);
    assert_saved(expected);
    stage_close(stage);
}

TEST(saving_keeps_a_value_that_this_build_does_not_know)
{
    file_write(home.text, "loraprof/settings.ini", "format = 1\ndtype = later_type\n");
    struct stage *const stage = open_with("--rank 4");
    stage_type(stage, "\023j\n");
    assert_saved("dtype = later_type\n");
    assert_saved("rank = 4\n");
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(t_goes_round_the_themes_and_leaves_the_case_running),
        cmocka_unit_test(a_file_has_its_turn_and_is_read_anew),
        cmocka_unit_test(options_are_saved_only_when_chosen),
        cmocka_unit_test(each_plugin_of_a_list_is_saved_by_its_whole_path),
        cmocka_unit_test(a_link_is_saved_and_not_its_target),
        cmocka_unit_test(saving_keeps_a_value_that_this_build_does_not_know),
    };
    home = scratch_create();
    if (setenv("XDG_CONFIG_HOME", home.text, true) != 0 || chdir(home.text) != 0)
        return 1;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    startup_free(&startup);
    scratch_remove(&home);
    return failures;
}
