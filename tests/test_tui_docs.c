/* The manual's tables of keys are those of the program. */
#include <stdlib.h>

#include "base/text.h"
#include "support/check.h"
#include "support/files.h"
#include "tui/actions.h"

static size_t count_rows(const char *table)
{
    size_t rows = 0;
    for (const char *row = table; (row = strstr(row, "\n| `")); row++)
        rows++;
    return rows;
}

static bool repeats_keys(const struct action *actions, const struct action *action)
{
    while (strcmp(actions->key_names, action->key_names) != 0)
        actions++;
    return actions != action;
}

/* The first table of keys under the heading has a row for each action's keys, and no other. */
static void assert_listed(const char *page, const char *heading, const struct action *actions)
{
    char text[64];
    char *const whole = file_read(path_join(SOURCE_DIR "/docs", page).text);
    text_format(text, sizeof text, "\n## %s\n", heading);
    char *const section = strstr(whole, text);
    require(section);
    char *const table = strstr(section, "| Keys |");
    require(table);
    char *const end = strstr(table, "\n\n");
    require(end);
    *end = '\0';
    size_t count = 0;
    for (const struct action *action = actions; action->run; action++) {
        text_format(text, sizeof text, "\n| `%s` |", action->key_names);
        assert_contains(table, text);
        count += !repeats_keys(actions, action);
    }
    assert_int_equal(count_rows(table), count);
    free(whole);
}

TEST(the_manual_lists_every_key_and_no_other)
{
    assert_listed("screen.md", "Keys", frame_actions);
    for (const struct view *const *view = views; *view; view++)
        for (const struct view *part = *view; part; part = part->inner)
            assert_listed("views.md", part->name, part->actions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manual_lists_every_key_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
