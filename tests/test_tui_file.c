/* `loraprof view`: an export in the Sweep view, and what happens to the file meanwhile. */
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "support/check.h"
#include "support/files.h"
#include "support/screen.h"
#include "tui/input.h"
#include "tui/views/sweep/sweep.h"

#define HEADER                                                                                     \
    "workload,impl,in,out,rank,batch,dtype,threads,cache,median_ns,baseline,speedup,speedup_low,"  \
    "speedup_high,stop,flags,error,cpu\r\n"
#define ROW(workload, impl, rank, batch, figures)                                                  \
    workload "," impl ",64,64," #rank "," #batch ",f32,1,warm," figures ",Far CPU\r\n"
#define FORWARD(rank, batch, ns)                                                                   \
    ROW("forward", "openblas", rank, batch, "9000,openblas,1,,,precise,,")                         \
    ROW("forward", "tuned", rank, batch, #ns ",openblas,2,1.9,2.1,precise,,")

static struct path folder, path;
static struct export_watcher file;
static struct stage *stage;

static int set_up(__attribute__((unused)) void **state)
{
    folder = scratch_create();
    text_format(path.text, sizeof path.text, "%s/a.csv", folder.text);
    return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    if (stage)
        stage_close(stage);
    stage = NULL;
    export_watcher_close(&file);
    scratch_remove(&folder);
    return 0;
}

static void put(const char *mode, const char *text)
{
    FILE *const stream = fopen(path.text, mode);
    require(stream);
    fputs(text, stream);
    fclose(stream);
    if (stage)
        ui_read_file(&stage->ui);
}

static void view(void)
{
    struct error error;
    if (!export_watcher_open(&file, path.text, &error))
        fail_msg("%s", error.message);
    stage = stage_open("");
    ui_close(&stage->ui);
    const struct ui old = stage->ui;
    stage->ui = (struct ui){old.options, old.facts, old.cpus, old.backend, .file = &file};
    require(ui_open(&stage->ui, &error));
}

static const char *screen(void)
{
    return stage_draw(stage, 120, 36, false);
}

TEST(a_file_names_its_machine_and_only_enter_measures)
{
    put("w", HEADER FORWARD(1, 1, 4100) FORWARD(1, 8, 4200) FORWARD(4, 8, 4300));
    view();
    stage_assert_shows(stage, "a.csv  measured on Far CPU · 3 cases · no histograms");
    stage_assert_shows(stage, "Of 3 cases, tuned wins 3.");
    stage_assert_shows(stage, "rank 4, batch 8: tuned wins by 100% · tuned 4.30 us");
    assert_null(strstr(screen(), "Test CPU"));
    for (const char *key = "13456789rR +-\033vvvmxz\033"; *key; key++)
        assert_false(stage_press(stage, *key));
    stage_type(stage, "x");
    stage_press(stage, INPUT_LEFT);
    stage_assert_shows(stage, "rank 4, batch 1: not in the file");
    assert_true(stage_press(stage, INPUT_ENTER));
    assert_string_equal(stage->spec.workload->name, "forward");
    assert_true(stage->spec.problem.rank == 4 && stage->spec.problem.in == 64);
    assert_contains(screen(), "on this machine");
    stage_measure(stage);
    stage_finish(stage);
    stage_type(stage, "=1..4\n");
    assert_contains(screen(), "a file is open in place of the sweep");
    stage_type(stage, "\0332");
    assert_contains(screen(), "rank 4, batch 1: not in the file");
}

TEST(a_file_is_followed_through_all_that_befalls_it)
{
    view();
    assert_contains(screen(), "is not there");
    put("w", "");
    assert_contains(screen(), "has no cases yet");
    put("a", HEADER);
    assert_contains(screen(), "has no cases yet");
    put("a", FORWARD(8, 8, 4100) FORWARD(8, 16, 4200) FORWARD(16, 8, 4200));
    assert_false(ui_read_file(&stage->ui));
    stage_press(stage, INPUT_UP);
    const size_t restarts = file.restarts;
    put("a", FORWARD(1, 1, 4300) FORWARD(8, 8, 4400));
    assert_int_equal(file.restarts, restarts);
    assert_contains(screen(), "rank 8, batch 8: tuned wins by 100% · tuned 4.40 us");
    assert_contains(screen(), " 4 cases");

    put("a", "forward,tuned,64,64,2,");
    assert_contains(screen(), "the row is cut off");
    put("a", "2,f32,1,warm,4500,openblas,2,1.9,2.1,precise,,,Far CPU\r\n");
    assert_contains(screen(), " 5 cases");

    unlink(path.text);
    assert_true(ui_read_file(&stage->ui));
    assert_contains(screen(), "file gone");
    put("w", HEADER FORWARD(2, 2, 4600));
    assert_contains(screen(), " 1 case ");
    put("w", HEADER FORWARD(3, 3, 4700) FORWARD(3, 5, 4800));
    assert_contains(screen(), " 2 cases");
    assert_null(strstr(screen(), "4.60 us"));
    stage_type(stage, "/tun");
    put("w", "");
    stage_type(stage, "\n");
    assert_contains(screen(), "has no cases yet");
    put("w", "a shopping list\n");
    assert_contains(screen(), "no line is the header of an export");
}

TEST(a_layer_is_judged_without_merging)
{
    put("w", HEADER ROW("layer", "openblas", 1, 1, "9000,openblas,1,,,precise,,")
                 ROW("layer", "separate", 1, 1, "4500,openblas,2,1.98,2.02,precise,,")
                     ROW("layer", "fused", 1, 1, "3000,openblas,3,2.97,3.03,precise,,")
                         ROW("layer", "merged", 1, 1, "1000,openblas,9,8.9,9.1,precise,,"));
    view();
    stage_type(stage, "v");
    assert_contains(screen(), "fused wins by 50.0%");
    assert_contains(screen(), "with merging left out");
    put("a", ROW("layer", "fused", 1, 1, "4000,openblas,2.2,2.05,2.3,precise,,"));
    assert_contains(screen(), "too close to call");
}

#define DECIDED_HEADER                                                                             \
    "stop,workload,in,out,batch,dtype,threads,cache,impl,rank,median_ns,overhead_pct,overhead_"    \
    "low_pct,overhead_high_pct,decision,merge_ns,break_even_calls,break_even_low,break_even_high," \
    "calls\n"
#define LAYER(impl, rank, figures, decision)                                                       \
    "precise,layer,64,64,1,f32,1,warm," impl "," #rank "," figures "," decision "\n"
#define DECIDED(rank, ns, overhead, decision)                                                      \
    LAYER("base", rank, "1000,,,", decision)                                                       \
    LAYER("separate", rank, #ns "," overhead, decision)                                            \
    LAYER("fused", rank, "1900,90,80,99", decision)

TEST(a_file_opens_on_overhead_and_shows_its_decisions)
{
    put("w", DECIDED_HEADER DECIDED(4, 1020, "2,1,3", "separate,5000,,900,,500")
                 DECIDED(8, 1200, "20,19,21", "merge,5000,25,20,30,500"));
    view();
    stage_assert_shows(stage, "The adapter stays under 5% up to rank 4.");
    stage_assert_shows(stage, "Of 2 cases at 500 calls per adapter, merged wins 1;");
    assert_contains(stage->text, "separate adds 20.0% (19.0 to 21.0)");
    assert_contains(stage->text, "merged wins by about 18.8%");
    assert_contains(stage->text, "The 5.00 us merge pays after about 25 calls (20 to 30).");
    stage_press(stage, INPUT_UP);
    assert_contains(stage_draw(stage, 200, 55, false), "do not merge");
    assert_contains(stage->text, "merge may never pay");
}

TEST(what_is_wrong_with_rows_is_said)
{
    put("w",
        HEADER FORWARD(1, 1, 4100) ROW("sorcery", "tuned", 1, 1, "1,,,,,time,,") ROW(
            "forward", "tuned", 2, 1,
            "4100,openblas,2,1.9,2.1,time,weak_baseline,") "forward,tuned,64,64,2,2,f32,1,warm,,,,,"
                                                           ",error,,too \033[2Jlarge,Near CPU\n");
    view();
    assert_contains(screen(), "measured on several machines");
    assert_contains(screen(), "too ?[2Jlarge");
    stage_type(stage, "f");
    assert_contains(screen(), "Rows left out: 1.");
    assert_contains(screen(), "baseline was weak");
    assert_contains(screen(), "1 case (rank 2, batch 2) failed");
}

TEST(a_spreadsheets_file_opens)
{
    put("w",
        "\xef\xbb\xbfWorkload;Impl;In;Out;Rank;Batch;Dtype;Threads;Cache;Median NS\r"
        "forward;tuned;64;64;1;1;f32;1;warm;4100,5\rforward;tuned;64;64;1;2;f32;1;warm;4300,5");
    view();
    assert_contains(screen(), "measured on an unnamed machine · 2 cases");
    assert_contains(screen(), "4.30 us");
}

static void assert_refused(const char *name, const char *message)
{
    struct error error;
    assert_false(export_watcher_open(&file, name, &error));
    assert_contains(error.message, message);
    export_watcher_close(&file);
}

TEST(a_bad_file_is_refused)
{
    assert_refused(folder.text, "not a regular file");
    assert_refused("no/such/folder.csv", "check the path");
    assert_refused("-", "standard input");
    put("w", "[{\"format\":1}]\n");
    assert_refused(path.text, "this is JSON");
    put("w", "rank,batch,dtype,tokens\n1,1,f32,7\n");
    assert_refused(path.text, "has no column workload");
    put("w", HEADER FORWARD(1, 1, 4100) FORWARD(1, 2, soon));
    assert_refused(path.text, "line 5: median_ns is 'soon'");
    put("w", HEADER ROW("sorcery", "tuned", 1, 1, "1,,,,,time,,"));
    assert_refused(path.text, "no row is of a workload");
}

/* Their lists cross into 4 * 10^11 places. */
TEST(ten_thousand_scattered_cases_fit)
{
    FILE *const stream = fopen(path.text, "w");
    require(stream);
    fputs(HEADER, stream);
    for (int i = 10000; i > 0; i--)
        fprintf(stream, "forward,tuned,%d,64,%d,%d,f32,1,warm,%d,,,,,precise,,,Far CPU\n", i,
                1 + i % 4000, i, i);
    fclose(stream);
    view();
    stage_type(stage, "m");
    stage_assert_shows(stage, "10000 cases");
    stage_assert_shows(stage, "dim 1x64, rank 2, batch 1");
    for (const char *key = "l]vvsSj"; *key; key++) {
        stage_press(stage, *key);
        assert_contains(screen(), "10000 cases");
    }
}

#define FILE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

TEST(a_later_builds_export_opens)
{
    put("w", HEADER FORWARD(1, 1, 4100)
                 ROW("forward", "later_impl", 1, 1, "3000,openblas,3,2.9,3.1,precise,,"));
    put("a", "forward,tuned,64,64,1,1,later_type,1,warm,5,openblas,2,1.9,2.1,precise,,,Far CPU\n");
    view();
    assert_contains(screen(), "later_impl wins");
    assert_contains(screen(), "Rows left out: 1.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_file_names_its_machine_and_only_enter_measures),
        FILE_TEST(a_later_builds_export_opens),
        FILE_TEST(a_file_is_followed_through_all_that_befalls_it),
        FILE_TEST(a_layer_is_judged_without_merging),
        FILE_TEST(a_file_opens_on_overhead_and_shows_its_decisions),
        FILE_TEST(what_is_wrong_with_rows_is_said),
        FILE_TEST(a_spreadsheets_file_opens),
        FILE_TEST(a_bad_file_is_refused),
        FILE_TEST(ten_thousand_scattered_cases_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
