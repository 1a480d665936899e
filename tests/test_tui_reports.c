#include <unistd.h>

#include "support/check.h"
#include "support/screen.h"

#define SAVE_REPORT "e\t\t\n"
#define REPORT "loraprof-001.md"

static struct path scratch;
static char report[32768];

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

static void measure(struct stage *stage, size_t cases)
{
    for (bool has_more = true; has_more && cases-- > 0; has_more = stage_finish(stage))
        stage_fill(&stage->ui.measuring->snapshot.result, 2e6);
}

/* Checks that the answer is above any table, and that the command follows. */
static const char *saved_report(struct stage *stage, const char *command)
{
    stage_type(stage, SAVE_REPORT);
    char *const text = file_read(REPORT);
    text_copy(report, sizeof report, text);
    free(text);
    unlink(REPORT);
    const char *const answer = strstr(report, "**"), *const table = strstr(report, "\n| ");
    assert_true(answer && table && answer < table);
    assert_contains(table, command);
    return report;
}

TEST(live_saves_the_report_of_run)
{
    struct stage *const stage = stage_open("--dim 64 --budget median<1us");
    stage_type(stage, SAVE_REPORT);
    stage_assert_shows(stage, "nothing to export yet");
    assert_int_not_equal(access(REPORT, F_OK), 0);
    stage_type(stage, "\033");

    stage_measure(stage);
    text_copy(stage->ui.shown->facts.weak_baseline, sizeof stage->facts.weak_baseline, "it is old");
    assert_contains(saved_report(stage, "```sh\nloraprof run --dim 64 "), "**The adapter adds ");
    assert_contains(report, "> Note: this was saved while");
    assert_contains(report, "> Weak baseline: it is old.");
    assert_contains(report, "| OpenBLAS, no adapter |");
    assert_contains(report, "median \\< 1.00 us: failed");
    assert_contains(report, "loraprof's own kernels");
    stage_close(stage);
}

TEST(a_report_replaces_no_file_and_leaves_the_results_unsaved)
{
    struct stage *const stage = stage_open("--dim 64");
    file_write(scratch.text, REPORT, "mine");
    measure(stage, 1);
    stage_type(stage, "ejj\t\t");
    stage_assert_shows(stage, "to paste, with its command and machine");
    assert_null(strstr(stage->text, "buckets"));
    stage_type(stage, "\n");
    stage_assert_shows(stage, "Saved the report as loraprof-002.md");
    assert_false(stage->ui.shown->is_exported);
    char *const text = file_read(REPORT);
    assert_string_equal(text, "mine");
    free(text);
    unlink(REPORT);
    stage_close(stage);
}

TEST(the_other_views_save_their_commands_reports)
{
    struct stage *const stage = stage_open("--model Qwen2.5-0.5B");
    stage_type(stage, "3");
    measure(stage, 2);
    assert_contains(saved_report(stage, "loraprof fuse "), "**Of 2 cases: ");
    stage_type(stage, "4s");
    measure(stage, 3);
    assert_contains(saved_report(stage, "loraprof tune "), "| setting | from | to |");
    stage_type(stage, "5");
    measure(stage, SIZE_MAX);
    assert_contains(saved_report(stage, "loraprof model "), "| total |");
    stage_type(stage, "6");
    assert_contains(saved_report(stage, "loraprof doctor"), "### Sensors, over the last second");
    stage_close(stage);
}

TEST(a_sweep_reports_the_measured_cases_that_pass_its_filter)
{
    struct stage *const stage = stage_open("--dim 64 --rank 1..8");
    measure(stage, 3);
    assert_contains(saved_report(stage, "loraprof run "), "### 4 cases, with the figures of ");
    assert_contains(report, "\n| 1 | ");
    assert_null(strstr(report, "waiting"));
    measure(stage, 1);
    stage_type(stage, "/rank>=4\n");
    assert_contains(saved_report(stage, "--rank 1..8"), "pass the filter 'rank>=4'");
    assert_contains(report, "\n| 8 | ");
    assert_null(strstr(report, "\n| 1 | "));
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_saves_the_report_of_run),
        cmocka_unit_test(a_report_replaces_no_file_and_leaves_the_results_unsaved),
        cmocka_unit_test(the_other_views_save_their_commands_reports),
        cmocka_unit_test(a_sweep_reports_the_measured_cases_that_pass_its_filter),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
