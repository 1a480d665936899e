#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "resolve/settings_file.h"
#include "support/check.h"
#include "support/files.h"

#define FILE_NAME "loraprof/settings.ini"

static struct path home, path;
static char warnings[4096];
static struct startup startup;
static struct error error;

static void keep_warning(void *context, const struct error *warning)
{
    (void)context;
    text_append(warnings, sizeof warnings, "%s\n", warning->message);
}

static const struct listener listener = {keep_warning, NULL};

static int set_up(void **state)
{
    (void)state;
    home = scratch_create();
    path = path_join(home.text, FILE_NAME);
    return setenv("XDG_CONFIG_HOME", home.text, true);
}

static int tear_down(void **state)
{
    (void)state;
    startup_free(&startup);
    startup = (struct startup){.path = {""}};
    scratch_remove(&home);
    return 0;
}

/* With NULL, the file stays as it is. */
static bool start(const char *content, const char *flags)
{
    static char text[256], *words[16];
    int count = 0;
    text_copy(text, sizeof text, flags);
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    if (content)
        file_write(home.text, FILE_NAME, content);
    startup_free(&startup);
    startup = (struct startup){.path = {""}};
    warnings[0] = '\0';
    struct words typed;
    require(words_gather(FOR_UI, count, words, &typed, &error));
    return startup_load(&typed, NULL, &startup, listener, &error);
}

static uint64_t value_of(enum axis_name axis)
{
    return startup.options.plan.axes[axis].values[0];
}

static void assert_holds(const char *file, const char *content)
{
    char *const text = file_read(file);
    assert_string_equal(text, content);
    free(text);
}

static bool save(const char *only, const char *name, const char *text)
{
    struct option_line line = {{0}};
    line_set(&line, name, text);
    return settings_write(path.text, &line, only, &startup.settings.rejected, listener, &error);
}

TEST(a_file_of_the_first_format_still_loads)
{
    char *const sample = file_read(SOURCE_DIR "/tests/data/settings_format_1.ini");
    require(start(sample, ""));
    free(sample);
    assert_string_equal(warnings, "");
    assert_int_equal(value_of(AXIS_DIM), plan_dim(768, 3072));
    assert_int_equal(value_of(AXIS_RANK), 8);
    assert_int_equal(startup.options.budgets.count, 1);
    assert_string_equal(startup.options.theme, "light");
    assert_true(startup.options.no_mouse && startup.options.plan.details.rslora);
}

TEST(flags_go_first_then_the_file_then_the_defaults)
{
    require(start("rank = 8\nbatch = 4\nbudget = p99<1ms\n", "--rank=32 --budget median<1s"));
    assert_int_equal(value_of(AXIS_RANK), 32);
    assert_int_equal(value_of(AXIS_BATCH), 4);
    assert_int_equal(value_of(AXIS_THREADS), 1);
    assert_int_equal(startup.options.budgets.count, 1);
    require(start(NULL, "--no-settings"));
    assert_int_equal(value_of(AXIS_BATCH), 1);

    require(start("dim = 64\n", "--model Llama-3.2-1B"));
    assert_int_equal(value_of(AXIS_DIM), plan_dim(2048, 2048));
    assert_string_equal(warnings, "");
}

TEST(flags_may_lean_on_a_setting_but_take_the_blame_for_their_own_faults)
{
    require(start("workload = backward\nrank = x\n", "--dx"));
    assert_contains(warnings, "settings.ini:2: ");
    assert_false(start("batch = 4\n", "--rank 0"));
    assert_contains(error.message, "--rank");
    assert_string_equal(warnings, "");
    require(start("workload = layer\nimpl = merged\n", "--workload forward"));
    assert_contains(warnings, "settings.ini:2: ");
}

TEST(a_bad_line_is_named_and_the_rest_is_used)
{
    require(start("\xef\xbb\xbf[screen]\r\nrnak = 8\r\n--Batch=4\r\noops\r\nthreads = 0\r\n"
                  "csv = out.csv\r\nwatch = maybe\r\nenergy = no\r\n",
                  ""));
    assert_contains(warnings, "settings.ini:2: unknown setting 'rnak'; did you mean 'rank'?");
    assert_contains(warnings, "settings.ini:4: expected NAME = VALUE");
    assert_contains(warnings, "settings.ini:5: --threads");
    assert_contains(warnings, "settings.ini:6: --csv is no setting");
    assert_contains(warnings, "settings.ini:7: watch is true or false");
    assert_int_equal(value_of(AXIS_BATCH), 4);
    assert_null(startup.options.exports[EXPORT_CSV]);
    assert_false(startup.options.energy);
}

TEST(values_may_be_typed_as_in_a_shell_or_copied_from_a_page)
{
    setenv("HOME", "/home/someone", true);
    require(start("format = \"1\"\nbudget = 'p99<2ms'\ntheme = ~/mine.theme\n"
                  "rank\xc2\xa0=\xc2\xa0 8\xc2\xa0; why\n",
                  ""));
    assert_string_equal(warnings, "");
    assert_int_equal(startup.options.budgets.count, 1);
    assert_string_equal(startup.options.theme, "/home/someone/mine.theme");
    assert_int_equal(value_of(AXIS_RANK), 8);
    assert_false(save(NULL, "--theme", "'a'"));
}

TEST(a_line_that_a_later_one_overrules_is_named)
{
    require(start("budget = p99<2ms\n\nbudget = memory<1GiB\n", ""));
    assert_contains(warnings, "settings.ini:1: line 3 sets budget again");
    assert_contains(warnings, "with commas");
}

TEST(nothing_is_written_unasked)
{
    require(start(NULL, "--rank 8"));
    assert_string_equal(warnings, "");
    assert_int_not_equal(access(path_join(home.text, "loraprof").text, F_OK), 0);
}

TEST(saving_keeps_comments_and_unknown_keys)
{
    file_write(home.text, FILE_NAME,
               "# mine\nrank=8 ; why\nfuture = 3\n\nbatch = 2 # old\nrank = 9\ncsv = a\n");
    require(save("--theme", "--theme", "dark"));
    assert_holds(path.text, "format = 1\n# mine\nrank=8 ; why\nfuture = 3\n\nbatch = 2 # old\n"
                            "rank = 9\ncsv = a\ntheme = dark\n");
    require(save(NULL, "--rank", "4"));
    assert_holds(path.text, "format = 1\n# mine\nrank = 4 ; why\nfuture = 3\n\n# old\ncsv = a\n");
}

TEST(a_rejected_value_is_kept_until_the_user_sets_that_option)
{
    require(start("format = 1\ndtype = later_type ; new\nimpl = later\nwatch = often\nbatch = 2\n",
                  ""));
    require(save(NULL, "--rank", "4"));
    assert_holds(path.text,
                 "format = 1\ndtype = later_type ; new\nimpl = later\nwatch = often\nrank = 4\n");
    require(save(NULL, "--dtype", "q8_0"));
    assert_holds(path.text, "format = 1\ndtype = q8_0 ; new\nimpl = later\nwatch = often\n");
    require(save(NULL, "--watch", ""));
    assert_holds(path.text, "format = 1\n; new\nimpl = later\nwatch = true\n");
}

TEST(what_is_saved_comes_back_or_is_refused)
{
    char name[1024];
    text_format(name, sizeof name, "a=b;c#d %0900d", 0);
    require(save(NULL, "--theme", name));
    require(start(NULL, ""));
    assert_string_equal(startup.options.theme, name);
    assert_false(save(NULL, "--theme", "a\nrank = 1"));
    assert_false(save(NULL, "--theme", "a ;b"));
    assert_contains(error.message, "would be misread");
}

TEST(a_link_stays_a_link)
{
    const struct path target = path_join(home.text, "dotfiles/loraprof.ini");
    file_write(home.text, "dotfiles/loraprof.ini", "format = 1\n");
    require(mkdir(path_join(home.text, "loraprof").text, 0700) == 0);
    require(symlink("../dotfiles/loraprof.ini", path.text) == 0);
    require(save(NULL, "--no-mouse", ""));
    struct stat status;
    require(lstat(path.text, &status) == 0);
    assert_true(S_ISLNK(status.st_mode));
    assert_holds(target.text, "format = 1\nno-mouse = true\n");
}

TEST(a_damaged_file_is_set_aside)
{
    require(start("format = one\nrank = 8\n", ""));
    assert_contains(warnings, "was set aside as");
    assert_int_equal(value_of(AXIS_RANK), 16);
    assert_holds(path_join(home.text, FILE_NAME ".damaged-1").text, "format = one\nrank = 8\n");
    require(start("<html>\n", ""));
    assert_contains(warnings, "damaged-2");

    file_write(home.text, FILE_NAME, "rank = 8\n");
    require(truncate(path.text, 4096) == 0);
    require(start(NULL, ""));
    assert_contains(warnings, "damaged-3");
}

TEST(a_utf16_file_is_left_for_its_owner_to_convert)
{
    require(start("\xff\xfer", ""));
    assert_contains(warnings, "the text is in UTF-16: save it as UTF-8");
    assert_false(save(NULL, "--rank", "4"));
    assert_holds(path.text, "\xff\xfer");
}

TEST(a_later_format_is_left_alone)
{
    require(start("rank = 8\nformat = 2\n", ""));
    assert_contains(warnings, "format 2, of a later loraprof");
    assert_int_equal(value_of(AXIS_RANK), 16);
    assert_false(save(NULL, "--rank", "4"));
    assert_holds(path.text, "rank = 8\nformat = 2\n");
}

#define settings_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        settings_test(a_file_of_the_first_format_still_loads),
        settings_test(flags_go_first_then_the_file_then_the_defaults),
        settings_test(flags_may_lean_on_a_setting_but_take_the_blame_for_their_own_faults),
        settings_test(a_bad_line_is_named_and_the_rest_is_used),
        settings_test(values_may_be_typed_as_in_a_shell_or_copied_from_a_page),
        settings_test(a_line_that_a_later_one_overrules_is_named),
        settings_test(nothing_is_written_unasked),
        settings_test(saving_keeps_comments_and_unknown_keys),
        settings_test(a_rejected_value_is_kept_until_the_user_sets_that_option),
        settings_test(what_is_saved_comes_back_or_is_refused),
        settings_test(a_link_stays_a_link),
        settings_test(a_damaged_file_is_set_aside),
        settings_test(a_utf16_file_is_left_for_its_owner_to_convert),
        settings_test(a_later_format_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
