#include "support/check.h"
#include "support/screen.h"
#include "tui/views/fusion/fusion.h"
#include "tui/views/live/live.h"
#include "tui/views/sweep/sweep.h"
#include "tui/views/tune/tune.h"

struct layout {
    struct rect panels[PANEL_COUNT];
};

/* The frame keeps three rows of the window. */
static struct layout in_window(int width, int height, struct layout_request request)
{
    struct layout layout = {0};
    layout_live((struct rect){0, 0, width, height - 3}, request, layout.panels);
    return layout;
}

static void assert_live_tiles(int width, int height, struct layout_request request)
{
    const struct layout layout = in_window(width, height + 3, request);
    screen_assert_tiles(layout.panels, PANEL_COUNT, width, height);
    for (int i = PANEL_LATENCY; i <= PANEL_MACHINE; i++)
        require(rect_is_empty(layout.panels[i]) || layout.panels[i].height >= 4);
}

static void assert_sweep_tiles(int width, int height, struct sweep_layout request)
{
    static const enum sweep_panel main_panels[] = {SWEEP_MAP, SWEEP_FIRST_PLOT, SWEEP_TABLE};
    struct rect panels[SWEEP_PANEL_COUNT] = {{0}};
    sweep_lay_out((struct rect){0, 0, width, height}, request, panels);
    screen_assert_tiles(panels, SWEEP_PANEL_COUNT, width, height);
    const struct rect main_panel = panels[main_panels[request.display]];
    require(!rect_is_empty(main_panel));
    if (width >= 80 && height >= 19)
        require(main_panel.height >= 9 && panels[SWEEP_FINDINGS].height >= 4 &&
                panels[SWEEP_PROGRESS].height == 1);
}

TEST(a_sweeps_panels_tile_every_window)
{
    for (int width = 1; width <= 300; width++)
        for (int height = 1; height <= 100; height++)
            for (enum display display = 0; display < DISPLAY_COUNT; display++)
                for (int rows = 9; rows < 200; rows *= 3)
                    assert_sweep_tiles(
                        width, height,
                        (struct sweep_layout){display, rows, rows != 27, rows != 81});
}

static void assert_advice_tiles(int width, int height, int decisions)
{
    struct rect fusion[FUSION_PANEL_COUNT] = {{0}}, tune[TUNE_PANEL_COUNT] = {{0}};
    fusion_lay_out((struct rect){0, 0, width, height},
                   (struct fusion_layout){decisions, 4, true, decisions > 9}, fusion);
    tune_lay_out((struct rect){0, 0, width, height}, (struct tune_layout){3, decisions > 1}, tune);
    screen_assert_tiles(fusion, FUSION_PANEL_COUNT, width, height);
    screen_assert_tiles(tune, TUNE_PANEL_COUNT, width, height);
    require(!rect_is_empty(fusion[FUSION_TABLE]) && !rect_is_empty(tune[TUNE_TRIAL]));
    if (width >= 80 && height >= 21)
        require(fusion[FUSION_REASON].height >= 6 && fusion[FUSION_ANSWER].height == 6 &&
                tune[TUNE_ANSWER].height == 5 && tune[TUNE_TRIAL].height >= 11 &&
                tune[TUNE_KEPT].height >= 8);
}

TEST(the_advice_panels_tile_every_window)
{
    for (int width = 1; width <= 300; width++)
        for (int height = 1; height <= 100; height++)
            for (int decisions = 1; decisions < 100; decisions *= 9)
                assert_advice_tiles(width, height, decisions);
}

TEST(panels_tile_every_window)
{
    for (int width = 1; width <= 300; width++)
        for (int height = 1; height <= 100; height++)
            for (int rows = 1; rows <= 16; rows += 5)
                for (int mode = 0; mode < 32; mode++)
                    assert_live_tiles(width, height,
                                      (struct layout_request){rows, mode & 2, mode & 1, mode & 4,
                                                              mode & 8, mode & 16 ? 3 : 1});
}

TEST(the_main_panels_show_from_80x24_up)
{
    for (int width = 80; width <= 300; width++) {
        for (int height = 24; height <= 100; height++) {
            for (int rows = 1; rows <= 16; rows++) {
                struct layout_request request = {rows, 2, .answer_rows = 2};
                const struct layout plain = in_window(width, height, request);
                /* The answer stands in for the decision in a short window. */
                for (int panel = 0; panel < PANEL_WARNING; panel++)
                    require(panel == PANEL_TIMELINE || (panel == PANEL_DECISION && height < 40) ||
                            !rect_is_empty(plain.panels[panel]));
                request.watching = true;
                const struct layout watch = in_window(width, height, request);
                require(!rect_is_empty(watch.panels[PANEL_TIMELINE]));
            }
        }
    }
}

TEST(a_small_window_keeps_the_table)
{
    const struct layout layout =
        in_window(40, 12, (struct layout_request){6, 0, .watching = false});
    assert_int_equal(layout.panels[PANEL_VARIANTS].height, 9);
    assert_true(rect_is_empty(layout.panels[PANEL_LATENCY]));
    assert_true(rect_is_empty(layout.panels[PANEL_MACHINE]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweeps_panels_tile_every_window),
        cmocka_unit_test(the_advice_panels_tile_every_window),
        cmocka_unit_test(panels_tile_every_window),
        cmocka_unit_test(the_main_panels_show_from_80x24_up),
        cmocka_unit_test(a_small_window_keeps_the_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
