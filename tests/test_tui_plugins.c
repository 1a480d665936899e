#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "support/check.h"
#include "support/files.h"
#include "support/screen.h"

struct bench {
    struct path folder;
    struct stage *stage;
    int64_t now_ns;
};

static struct case_result *result_of(const struct bench *bench)
{
    return &bench->stage->ui.shown->snapshot.result;
}

static struct bench open_bench(const char *arguments)
{
    struct bench bench = {.folder = scratch_create()};
    char line[256];
    file_write(bench.folder.text, "mine.so", "1");
    text_format(line, sizeof line, "--workload forward --plugin %s/mine.so %s", bench.folder.text,
                arguments);
    bench.stage = stage_open(line);
    return bench;
}

static void close_bench(const struct bench *bench)
{
    stage_close(bench->stage);
    scratch_remove(&bench->folder);
}

static bool look(struct bench *bench)
{
    return ui_reload_plugins(&bench->stage->ui, bench->now_ns += PLUGIN_SETTLE_NS);
}

/* Bytes of another length than the last, so that this does not hang on the file system's clock. */
static void rebuild(struct bench *bench, const char *bytes)
{
    file_write(bench->folder.text, "mine.so", bytes);
    assert_false(look(bench));
    assert_true(look(bench));
    assert_true(stage_press(bench->stage, '\033'));
}

static struct variant_result *row_named(const struct bench *bench, const char *name)
{
    struct variant_result *row = result_of(bench)->variants;
    while (strcmp(row->variant.name, name) != 0)
        require(++row < result_of(bench)->variants + MAX_VARIANTS);
    return row;
}

static void assert_runs(const struct bench *bench, const char *name, const char *bytes)
{
    char held[16] = "";
    assert_true(pread(row_named(bench, name)->variant.plugin.copy, held, sizeof held - 1, 0) > 0);
    assert_string_equal(held, bytes);
}

/* The speedup is over the build before, or 0 where there is none. */
static void measure(const struct bench *bench, double speedup)
{
    stage_measure(bench->stage);
    struct comparison *const versus = row_named(bench, "mine")->versus;
    const struct estimate estimate = {speedup, speedup - 0.01, speedup + 0.01};
    versus[VERSUS_OURS] =
        (struct comparison){true, 1, {0.5, 0.49, 0.51}, .verdict = VERDICT_SLOWER};
    versus[VERSUS_PREVIOUS] = (struct comparison){speedup > 0, result_of(bench)->row_count - 1,
                                                  estimate, .verdict = paired_verdict(estimate)};
    pane_record_snapshot(bench->stage->ui.shown);
}

TEST(a_new_build_faces_the_last_good_one)
{
    struct bench bench = open_bench("");
    measure(&bench, 0);
    stage_finish(bench.stage);
    stage_assert_shows(bench.stage, "BUILD 1 GIVES THE RIGHT RESULT");
    assert_false(look(&bench));

    rebuild(&bench, "22");
    assert_runs(&bench, "mine", "22");
    assert_runs(&bench, "mine~", "1");
    stage_assert_shows(bench.stage, "BUILD 2 IS BEING TRIED");
    measure(&bench, 2);
    stage_assert_shows(bench.stage, "BUILD 2 IS FASTER than build 1");
    stage_assert_shows(bench.stage, "against mine~ (build 1)");
    stage_assert_shows(bench.stage, "against tuned");
    stage_assert_shows(bench.stage, "against openblas");
    stage_assert_shows(bench.stage, "-50.0%  faster vs 1");
    const char *const ascii = stage_draw(bench.stage, 120, 36, true);
    assert_ptr_equal(strchr(ascii, '?'), strstr(ascii, "? Help"));
    close_bench(&bench);
}

TEST(a_failed_or_untimed_build_is_never_the_one_to_beat)
{
    struct bench bench = open_bench("");
    measure(&bench, 0);
    rebuild(&bench, "22");
    measure(&bench, 2);
    row_named(&bench, "mine")->failed = true;
    row_named(&bench, "mine")->error =
        (struct error){"it is for version 7 of the plugin interface, and this is version 1: build "
                       "it against this loraprof's header"};
    pane_record_snapshot(bench.stage->ui.shown);
    stage_assert_shows(bench.stage, "BUILD 2 FAILED: build 1 is still the one to beat");
    stage_assert_shows(bench.stage, "loraprof's header");
    rebuild(&bench, "333");
    rebuild(&bench, "4444");
    assert_runs(&bench, "mine~", "1");
    close_bench(&bench);
}

TEST(a_file_that_is_still_growing_is_left_alone)
{
    struct bench bench = open_bench("");
    for (const char *bytes = "12345"; *bytes; bytes++) {
        file_write(bench.folder.text, "mine.so", bytes[1] ? bytes : "whole!");
        assert_false(look(&bench));
    }
    assert_true(look(&bench));
    close_bench(&bench);
}

TEST(the_history_outlasts_a_change_of_shape_and_says_so)
{
    struct bench bench = open_bench("");
    measure(&bench, 0);
    rebuild(&bench, "22");
    stage_type(bench.stage, "+");
    assert_runs(&bench, "mine~", "1");
    measure(&bench, 1);
    stage_assert_shows(bench.stage, "BUILD 2 IS THE SAME as build 1");
    assert_contains(stage_draw(bench.stage, 170, 55, false), "forward 4096x4096, rank 16");
    close_bench(&bench);
}

static int open_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

TEST(many_builds_take_no_more_room)
{
    const int before = open_descriptors();
    struct bench bench = open_bench("");
    for (int i = 0; i < 2 * BUILD_HISTORY; i++) {
        measure(&bench, 0);
        rebuild(&bench, i % 2 ? "1" : "22");
    }
    stage_assert_shows(bench.stage, "BUILD 101 ");
    assert_int_equal(open_descriptors(), before + 2);
    close_bench(&bench);
    assert_int_equal(open_descriptors(), before);
}

TEST(a_sweep_keeps_to_one_build)
{
    struct bench bench = open_bench("--rank 1,2");
    file_write(bench.folder.text, "mine.so", "22");
    assert_false(look(&bench) || look(&bench));
    stage_measure(bench.stage);
    assert_true(stage_finish(bench.stage));
    assert_runs(&bench, "mine", "1");
    close_bench(&bench);
}

TEST(the_watch_goes_on_across_a_reload)
{
    struct bench bench = open_bench("--watch");
    const struct watch_log *const watch_log = &bench.stage->ui.shown->watch_log;
    for (int build = 0; build < 2; build++) {
        result_of(&bench)->timeline = (struct timeline){1, {{.seconds = 3, .celsius = NAN}}};
        result_of(&bench)->timeline.periods[0].ns[3] =
            (struct period_latency){1e3F, 1e3F, 2e3F, 2e3F};
        measure(&bench, 0);
        rebuild(&bench, build ? "1" : "22");
    }
    assert_int_equal(watch_log->count, 4);
    assert_true(watch_log->moments[2].seconds == 6);
    stage_assert_shows(bench.stage, "▴ reload");
    close_bench(&bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_build_faces_the_last_good_one),
        cmocka_unit_test(a_failed_or_untimed_build_is_never_the_one_to_beat),
        cmocka_unit_test(a_file_that_is_still_growing_is_left_alone),
        cmocka_unit_test(the_history_outlasts_a_change_of_shape_and_says_so),
        cmocka_unit_test(many_builds_take_no_more_room),
        cmocka_unit_test(a_sweep_keeps_to_one_build),
        cmocka_unit_test(the_watch_goes_on_across_a_reload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
