#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "features/fusion/winner.h"
#include "support/check.h"
#include "support/screen.h"
#include "tui/frame/frame.h"
#include "tui/input.h"
#include "tui/views/live/live.h"

static const struct rect sizes[] = {{0, 0, 80, 24}, {0, 0, 120, 36}, {0, 0, 200, 55}};

static struct stage *measured(const char *arguments)
{
    struct stage *const stage = stage_open(arguments);
    stage_measure(stage);
    return stage;
}

TEST(every_size_shows_every_panel)
{
    static const char *const texts[] = {"SAMPLING  00:05",
                                        "seed 7",
                                        "[16]",
                                        "2.00 ms",
                                        "The adapter adds 4.3% (3.9 to 4.7)",
                                        "OpenBLAS, no adapter",
                                        "loraprof + adapter, 1 pass",
                                        "1.40x",
                                        "1.39-1.41",
                                        "faster",
                                        "reference",
                                        "+4.3%",
                                        "87% RAM",
                                        "threads",
                                        "f32",
                                        "◆ median",
                                        "Convergence: fused",
                                        "settled",
                                        "other programs",
                                        "not disturbed",
                                        "q Quit"};
    struct stage *const stage = measured("--seed 7");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        stage_assert_shows(stage, texts[i]);
    static const char *const details[] = {"2.03 ms",
                                          "50.0",
                                          "1.6%",
                                          "560",
                                          "avx2 4x16",
                                          "at 1000 calls",
                                          "estimated total time",
                                          "OpenBLAS 0.3.21 Haswell"};
    for (size_t i = 0; i < COUNT_OF(details); i++)
        assert_contains(stage_draw(stage, 200, 55, false), details[i]);
    stage_close(stage);
}

static const char *line_of(const char *screen, const char *text)
{
    static char line[1024];
    const char *const found = strstr(screen, text);
    require(found);
    text_format(line, sizeof line, "%.*s", (int)strcspn(found, "\n"), found);
    return line;
}

TEST(a_row_without_an_adapter_has_no_verdict_unless_its_baseline_has_none)
{
    struct stage *stage = measured("");
    const char *line = line_of(stage_draw(stage, 200, 55, false), "loraprof, no adapter");
    assert_contains(line, "reference");
    assert_null(strstr(line, "1.20x"));
    stage_close(stage);
    stage = measured("--baseline dense --impl base");
    assert_contains(line_of(stage_draw(stage, 200, 55, false), "loraprof, no adapter"), "faster");
    stage_close(stage);
}

TEST(a_row_has_one_cv_and_a_target_only_under_the_cv_rule)
{
    struct stage *stage = measured("");
    assert_contains(stage_draw(stage, 200, 55, false), "CV 1.6%");
    assert_true(!strstr(stage->text, "1.8%") && !strstr(stage->text, "streak"));
    stage_close(stage);
    stage = measured("--stop cv");
    stage_assert_shows(stage, "streak 2/3");
    assert_contains(stage->text, "CV of the last 50 1.8%");
    assert_null(strstr(stage->text, " 1.6% "));
    stage_close(stage);
}

TEST(an_inconclusive_verdict_states_its_margin)
{
    struct stage *const stage = measured("");
    const struct estimate speedup = {1.06, 1.02, 1.10};
    stage->ui.shown->snapshot.result.variants[4].versus[VERSUS_BASELINE] =
        (struct comparison){true, 0, speedup, paired_verdict(speedup), .rounds = speedup};
    stage_assert_shows(stage, "1.020-1.10 is neither all beyond 3% nor all within it");
    stage_close(stage);
}

TEST(a_click_on_a_heading_sorts_the_rows)
{
    struct stage *const stage = measured("");
    stage_draw(stage, 120, 36, false);
    stage_click(stage, "median");
    assert_true(strstr(stage->text, "adapter merged in") <
                strstr(stage->text, "OpenBLAS + adapter"));
    stage_type(stage, "j");
    stage_assert_shows(stage, "▸ separate");
    stage_draw(stage, 120, 36, false);
    stage_click(stage, "median");
    assert_true(strstr(stage->text, "adapter merged in") >
                strstr(stage->text, "OpenBLAS + adapter"));
    stage_close(stage);
}

TEST(a_case_that_has_not_begun_shows_no_number)
{
    struct stage *const stage = stage_open("");
    stage->ui.shown->snapshot.result.phase = PHASE_ALLOCATING;
    stage_assert_shows(stage, "no samples yet: preparing");
    assert_null(strstr(stage->text, "nan"));
    assert_null(strstr(stage->text, " ns"));
    stage_close(stage);
}

TEST(the_header_says_why_measuring_stopped)
{
    struct stage *stage = measured("--watch");
    struct case_result *const result = &stage->ui.shown->snapshot.result;
    stage_assert_shows(stage, "Latency over time");
    stage_type(stage, " ");
    result->phase = PHASE_PAUSED;
    result->elapsed_ns = 7 * NS_PER_S;
    stage_assert_shows(stage, "PAUSED  00:07  watching");
    result->stop = STOP_TIME;
    stage_finish(stage);
    stage_assert_shows(stage, "DONE  00:07  time limit");
    stage_close(stage);
    stage = measured("");
    stage->ui.shown->snapshot.result.elapsed_ns = 7 * NS_PER_S;
    stage_assert_shows(stage, "SAMPLING  00:05");
    stage_close(stage);
}

TEST(a_wide_time_axis_tells_its_ticks_apart)
{
    struct stage *const stage = measured("");
    stage->ui.shown->snapshot.result.sampled_ns = NS_PER_S;
    assert_contains(stage_draw(stage, 200, 55, false), "0.15 s");
    stage_close(stage);
}

TEST(errors_show_their_message)
{
    struct stage *const stage = measured("");
    struct case_result *const result = &stage->ui.shown->snapshot.result;
    result->variants[2].failed = true;
    result->variants[2].error = (struct error){"wrong result"};
    stage_assert_shows(stage, "error: wrong result");
    result_fail(result, &(struct error){"this case needs 4 TiB"});
    stage_assert_shows(stage, "this case needs 4 TiB");
    stage_assert_shows(stage, "FAILED");
    assert_null(strstr(stage->text, " ms"));
    stage_close(stage);
}

TEST(a_weak_baseline_is_always_in_sight)
{
    struct stage *const stage = measured("");
    text_copy(stage->ui.shown->facts.weak_baseline, sizeof stage->ui.shown->facts.weak_baseline,
              "old kernel in use");
    stage_assert_shows(stage, "! Weak baseline: old kernel in use");
    stage_close(stage);
}

TEST(a_sensor_shows_with_its_band)
{
    struct stage *const stage = measured("");
    assert_contains(stage_draw(stage, 200, 55, false), "no CPU sensor");
    assert_contains(stage->text, "lost to VM host (steal)    1.2%");
    assert_contains(stage->text, "waiting for CPU (pressure) 25.0%");
    assert_contains(stage->text, "OpenBLAS 0.3.21 Haswell");
    stage->ui.machine.temperature =
        (struct gauge){84.4, "k10temp Tctl", .history_count = 2, .history = {20, 95}};
    stage->ui.machine.band = BAND_HOT;
    stage->ui.machine.critical_c = 95;
    stage_assert_shows(stage, "84°C hot");
    assert_contains(stage->text, "┈▁█");
    stage_close(stage);
}

TEST(histograms_say_what_they_hold)
{
    struct stage *const stage = measured("--workload merge");
    struct snapshot *const snapshot = &stage->ui.shown->snapshot;
    struct histogram_digest *const digest = &snapshot->plots[1].histogram;
    assert_null(strstr(stage_draw(stage, 200, 55, false), "›"));
    digest->bins[digest->count++] = (struct histogram_bin){9e7F, 9.1e7F, 3};
    snapshot->result.variants[1].calls_per_sample = 100;
    stage_assert_shows(stage, "›3 ");
    assert_contains(stage->text, "› calls off the axis");
    snapshot->result.variants[1].ns.p99 = 9e7;
    stage_assert_shows(stage, "›3◇");
    stage_assert_shows(stage, "roup means ");
    snapshot->result.variants[1].ns.min = 1e4;
    stage_assert_shows(stage, "roup means, log axis");
    stage_close(stage);
}

TEST(a_variant_has_one_colour_in_every_panel)
{
    struct stage *const stage = measured("");
    stage_draw(stage, 200, 55, false);
    struct rect panels[PANEL_COUNT] = {{0}};
    layout_live((struct rect){0, 2, 200, 52}, (struct layout_request){6, 0, .answer_rows = 1},
                panels);
    for (enum live_panel panel = PANEL_VARIANTS; panel <= PANEL_DECISION; panel++) {
        const struct canvas part = canvas_part(stage->canvas, panels[panel]);
        int cells = 0;
        for (int i = 0; i < part.width * part.height; i++)
            cells += (canvas_at(part, i % part.width, i / part.width)->style & STYLE_ROLE_MASK) ==
                     style_of_variant(live_of(stage->ui.shown)->selected);
        assert_true(cells >= 10);
    }
    stage_close(stage);
}

static const char *headline_at(struct stage *stage, size_t row, double low, double high)
{
    static struct winner winner;
    struct case_result *const result = &stage->ui.shown->snapshot.result;
    const struct estimate speedup = {(low + high) / 2, low, high};
    result->variants[row].versus[VERSUS_BASELINE] =
        (struct comparison){true, 0, speedup, paired_verdict(speedup), .rounds = speedup};
    winner = winner_find(result);
    return winner.headline;
}

TEST(a_winner_is_named_only_as_surely_as_the_intervals_allow)
{
    struct stage *const stage = measured("--workload forward --impl tuned,scalar,dense");
    stage->ui.shown->snapshot.result.variants[3].facts.flops *= 100;
    stage_assert_shows(stage, "scalar WINS");
    assert_string_equal(headline_at(stage, 1, 1.2, 1.4), "tuned LEADS");
    assert_string_equal(headline_at(stage, 2, 0.2, 0.3), "tuned WINS");
    assert_contains(headline_at(stage, 1, 0.99, 1.01), "A TIE");
    assert_contains(headline_at(stage, 1, 0.9, 1.2), "TOO CLOSE");
    assert_string_equal(headline_at(stage, 1, 0.8, 0.9), "openblas WINS");
    stage_close(stage);
}

TEST(ascii_has_a_stand_in_for_every_glyph)
{
    static const char *const arguments[] = {"", "--watch", "--workload forward",
                                            "--rank 1..8 --batch 1,2", "--rank 1..4"};
    for (size_t i = 0; i < COUNT_OF(arguments) * COUNT_OF(sizes); i++) {
        struct stage *const stage = measured(arguments[i / COUNT_OF(sizes)]);
        const struct rect size = sizes[i % COUNT_OF(sizes)];
        const char *const screen = stage_draw(stage, size.width, size.height, true);
        assert_ptr_equal(strchr(screen, '?'), strstr(screen, "? Help"));
        for (const char *byte = screen; *byte; byte++)
            require(*byte == '\n' || (*byte >= ' ' && *byte <= '~'));
        stage_close(stage);
    }
}

TEST(a_long_table_scrolls_to_the_selected_row)
{
    struct stage *const stage =
        measured("--workload merge --impl tuned,tuned,tuned,tuned,tuned,tuned,tuned,tuned,tuned");
    stage_type(stage, "kk");
    stage_assert_shows(stage, "▸ tuned#9");
    stage_close(stage);
}

TEST(random_keys_and_sizes_draw_nothing_outside_the_window)
{
    static const char keys[] = "\t\t++-=\n\n\033\033\177 wr?jkhl0123459xzzoc!bBpvms/[]R,..";
    static struct cell cells[102][132];
    const struct canvas all = {cells[0], 132, 132, 102, false};
    struct stage *const stage = stage_open("");
    struct random random = {1};
    for (int i = 0; i < 3000; i++) {
        const bool has_begun = stage_press(stage, keys[random_below(&random, sizeof keys - 1)]);
        const bool is_running = stage->ui.measuring && stage->ui.measuring->queue.running > 0;
        if (has_begun ? i % 4 != 0 : is_running && i % 20 == 0)
            stage_measure(stage);
        if (is_running && i % 20 == 0)
            stage_finish(stage);
        const int width = 1 + (int)random_below(&random, i % 2 ? 130 : 12);
        const int height = 1 + (int)random_below(&random, i % 3 ? 30 : 100);
        memset(cells, 0, sizeof cells);
        const struct canvas window = canvas_part(all, (struct rect){1, 1, width, height});
        frame_draw(window, &stage->ui);
        for (int y = 0; y < height + 2; y++)
            for (int x = 0; x < width + 2; x++)
                require((cells[y][x].glyph != 0) == (x > 0 && x <= width && y > 0 && y <= height));
        if (i % 7 == 0)
            stage_hit(stage, canvas_hit(window, (int)random_below(&random, (size_t)width),
                                        (int)random_below(&random, (size_t)height)));
        /* It would write files. */
        if (stage->ui.dialog.kind == &export_dialog)
            stage_press(stage, INPUT_ESCAPE);
    }
    stage_close(stage);
}

TEST(rounding_is_in_sight_at_every_size)
{
    struct stage *stage = measured("--dtype q8_0");
    stage_assert_shows(stage, "OpenBLAS + adapter (f32)");
    stage_assert_shows(stage, "16-bit weights");
    assert_contains(stage->text, "0.400%");
    assert_contains(stage->text, "What a merge keeps is unknown.");
    stage_close(stage);
    stage = measured("--workload dora --dtype q4_0");
    stage_assert_shows(stage, "openblas ran in f32, so the speedups");
    stage_assert_shows(stage, "an f32 baseline.");
    stage_assert_shows(stage, "error is up to");
    stage_assert_shows(stage, "131k parameters; weights 512 KiB.");
    stage_close(stage);
}

TEST(multi_says_whether_fusing_pays)
{
    struct stage *const stage = measured("--workload multi");
    stage_assert_shows(stage, "Fusing pays: it saves 16.7%");
    stage->ui.shown->snapshot.result.variants[2].versus[VERSUS_UNFUSED].speedup =
        (struct estimate){1, 0.99, 1.01};
    stage_assert_shows(stage, "Fusing gains nothing");
    stage_close(stage);
}

TEST(ewc_shows_its_state_and_no_blas)
{
    struct stage *const stage = measured("--workload ewc");
    text_copy(stage->ui.shown->facts.weak_baseline, sizeof stage->ui.shown->facts.weak_baseline,
              "old kernel in use");
    stage->ui.shown->snapshot.result.variants[1].facts.gradient_bytes = 1024;
    stage->ui.shown->snapshot.result.variants[1].facts.ewc_bytes = 2048;
    stage_assert_shows(stage, "1.00 KiB; EWC state 2.00 KiB");
    assert_null(strstr(stage->text, "OpenBLAS"));
    assert_null(strstr(stage->text, "Weak"));
    stage_close(stage);
}

TEST(merged_weights_show_no_overhead)
{
    struct stage *const stage = measured("--impl base,merged");
    stage->ui.shown->snapshot.result.variants[2].overhead.value = 0.777;
    assert_null(strstr(stage_draw(stage, 200, 55, false), "77.7%"));
    stage_close(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_shows_every_panel),
        cmocka_unit_test(a_row_without_an_adapter_has_no_verdict_unless_its_baseline_has_none),
        cmocka_unit_test(a_row_has_one_cv_and_a_target_only_under_the_cv_rule),
        cmocka_unit_test(an_inconclusive_verdict_states_its_margin),
        cmocka_unit_test(a_click_on_a_heading_sorts_the_rows),
        cmocka_unit_test(a_case_that_has_not_begun_shows_no_number),
        cmocka_unit_test(the_header_says_why_measuring_stopped),
        cmocka_unit_test(a_wide_time_axis_tells_its_ticks_apart),
        cmocka_unit_test(errors_show_their_message),
        cmocka_unit_test(a_weak_baseline_is_always_in_sight),
        cmocka_unit_test(a_sensor_shows_with_its_band),
        cmocka_unit_test(histograms_say_what_they_hold),
        cmocka_unit_test(a_variant_has_one_colour_in_every_panel),
        cmocka_unit_test(a_winner_is_named_only_as_surely_as_the_intervals_allow),
        cmocka_unit_test(ascii_has_a_stand_in_for_every_glyph),
        cmocka_unit_test(a_long_table_scrolls_to_the_selected_row),
        cmocka_unit_test(random_keys_and_sizes_draw_nothing_outside_the_window),
        cmocka_unit_test(rounding_is_in_sight_at_every_size),
        cmocka_unit_test(multi_says_whether_fusing_pays),
        cmocka_unit_test(ewc_shows_its_state_and_no_blas),
        cmocka_unit_test(merged_weights_show_no_overhead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
