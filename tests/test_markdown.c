#include <string.h>

#include "base/sizes.h"
#include "report/print.h"
#include "support/check.h"
#include "workloads/catalog.h"

static char text[8192];
static struct printer printer;

static void start(void)
{
    FILE *const stream = fmemopen(text, sizeof text, "w");
    require(stream && printer_open_markdown(&printer, stream, &(struct error){""}));
}

static const char *finish(const char *command, const struct device_facts *machine)
{
    assert_true(printer_close(&printer, command, machine, &(struct error){""}));
    fclose(printer.stream);
    return text;
}

static const struct device_facts plain_machine = {.processor = "A CPU"};

static void fill_row(const void *source, size_t index, struct table_cell *row)
{
    row[0] = cell_text(source);
    row[1] = cell_format("%zu", index);
}

static const char *fails(const void *source, size_t index)
{
    (void)source, (void)index;
    return "a | b";
}

static const struct table_column columns[] = {{"name", .is_text = true}, {"n", .width = 3}};

static struct table table_of(const char *name)
{
    return (struct table){columns, COUNT_OF(columns), 1, .fill_row = fill_row, .context = name};
}

TEST(the_answer_comes_first_and_the_command_and_machine_last)
{
    const struct table table = table_of("row");
    start();
    print_machine(&printer, &plain_machine);
    print_note(&printer, "A note.");
    print_title(&printer, "A case");
    print_answer(&printer, "It adds 4.3%. Merge it.");
    print_table(&printer, &table);
    print_sentences(&printer, "One.");
    print_sentences(&printer, "");
    print_sentences(&printer, "Two.");
    finish("loraprof run", &(struct device_facts){"A CPU", "A BLAS", "Zen", "it is slow"});
    assert_ptr_equal(strstr(text, "### A case\n\n**It adds 4.3%.** Merge it.\n\n"
                                  "> Weak baseline: it is slow.\n\n"
                                  "| name | n |\n|---|--:|\n| row | 0 |\n\n- One.\n- Two.\n\n"
                                  "A note.\n\n```sh\nloraprof run\n```\n\nloraprof "),
                     text);
    assert_contains(text, " on A CPU; A BLAS, Zen kernel; Linux ");
}

TEST(a_conclusion_and_the_warnings_go_above_the_sections)
{
    start();
    print_title(&printer, "A case");
    print_answer(&printer, "Fuse.");
    print_warning(&printer, "Error", "no memory");
    print_conclusion(&printer, "All is well.");
    assert_ptr_equal(strstr(finish("loraprof fuse", &plain_machine),
                            "**All is well.**\n\n> Error: no memory.\n\n### A case\n\n**Fuse.**\n"),
                     text);
}

TEST(rows_join_their_table_and_an_error_keeps_a_column)
{
    struct table table = table_of("row");
    start();
    print_rows(&printer, &table);
    print_rows(&printer, &table);
    table.row_error = fails;
    print_table(&printer, &table);
    assert_contains(finish("loraprof tune", &plain_machine),
                    "|---|--:|\n| row | 0 |\n| row | 0 |\n\n"
                    "| name | n |\n|---|--:|\n| row | error: a \\| b |\n");
}

TEST(users_text_stays_text)
{
    static const char *const cases[][2] = {
        {"q_proj _a_ __b__ *c*", "q_proj \\_a\\_ \\_\\_b\\_\\_ \\*c\\*"},
        {"<b> &amp; ~~a~~ ![a](b)", "\\<b> \\&amp; \\~\\~a\\~\\~ !\\[a](b)"},
        {"@you #1 $a$ :tada: a@b.org", "`@you` `#1` `$a$` `:tada:` `a@b.org`"},
        {"http://a.org www.a.org", "`http://a.org` `www.a.org`"},
        {"a`@b`|c\\", "a&#96;`@b`&#96;\\|c\\\\"},
        {"`loraprof run --dim 8,16` or `a_ <b> @c`.", "`loraprof run --dim 8,16` or `a_ <b> @c`."},
        {"`a`@b", "&#96;a&#96;`@b`"},
        {"`a|b` `` `c", "&#96;a\\|b&#96; &#96;&#96; &#96;c"},
        {"a\n# b\033", "`a?#` b?"},
        {"- a", "\\- a"},
        {"> a", "\\> a"},
        {"12. a", "12\\. a"},
        {"12.5 us", "12.5 us"},
        {"    a", "a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start();
        print_sentences(&printer, cases[i][0]);
        finish("loraprof run", &plain_machine);
        text[strcspn(text, "\n")] = '\0';
        assert_string_equal(text + strlen("- "), cases[i][1]);
    }
}

TEST(a_command_cannot_leave_its_fence)
{
    start();
    assert_contains(finish("loraprof run --csv '````\nx'", &plain_machine),
                    "`````sh\nloraprof run --csv '````'\"$(printf '\\012\\170')\"''\n`````\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_answer_comes_first_and_the_command_and_machine_last),
        cmocka_unit_test(a_conclusion_and_the_warnings_go_above_the_sections),
        cmocka_unit_test(rows_join_their_table_and_an_error_keeps_a_column),
        cmocka_unit_test(users_text_stays_text),
        cmocka_unit_test(a_command_cannot_leave_its_fence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
