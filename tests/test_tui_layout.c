#include "support/check.h"
#include "tui/views/live/layout.h"

static bool overlap(struct rect a, struct rect b)
{
    return !rect_is_empty(b) && a.x < b.x + b.width && b.x < a.x + a.width &&
           a.y < b.y + b.height && b.y < a.y + a.height;
}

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

static void assert_tiles(int width, int height, struct layout_request request)
{
    const struct layout layout = in_window(width, height + 3, request);
    int area = 0;
    for (int i = 0; i < PANEL_COUNT; i++) {
        const struct rect panel = layout.panels[i];
        if (rect_is_empty(panel))
            continue;
        require(panel.x >= 0 && panel.x + panel.width <= width);
        require(panel.y >= 0 && panel.y + panel.height <= height);
        require(i == PANEL_VARIANTS || i == PANEL_WARNING || panel.height >= 4);
        for (int j = 0; j < i; j++)
            require(!overlap(panel, layout.panels[j]));
        area += panel.width * panel.height;
    }
    assert_int_equal(area, width * height);
}

TEST(panels_tile_every_window)
{
    for (int width = 1; width <= 300; width++)
        for (int height = 1; height <= 100; height++)
            for (int rows = 1; rows <= 16; rows += 5)
                for (int mode = 0; mode < 4; mode++)
                    assert_tiles(width, height, (struct layout_request){rows, mode & 2, mode & 1});
}

TEST(every_panel_shows_from_80x24_up)
{
    for (int width = 80; width <= 300; width++) {
        for (int height = 24; height <= 100; height++) {
            for (int rows = 1; rows <= 16; rows++) {
                const struct layout plain =
                    in_window(width, height, (struct layout_request){rows, 2, false});
                for (int panel = 0; panel < PANEL_COUNT; panel++)
                    require(panel == PANEL_WARNING || panel == PANEL_TIMELINE ||
                            !rect_is_empty(plain.panels[panel]));
                const struct layout watch =
                    in_window(width, height, (struct layout_request){rows, 2, true});
                require(!rect_is_empty(watch.panels[PANEL_TIMELINE]));
            }
        }
    }
}

TEST(a_small_window_keeps_the_table)
{
    const struct layout layout = in_window(40, 12, (struct layout_request){6, 0, false});
    assert_int_equal(layout.panels[PANEL_VARIANTS].height, 9);
    assert_true(rect_is_empty(layout.panels[PANEL_LATENCY]));
    assert_true(rect_is_empty(layout.panels[PANEL_MACHINE]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(panels_tile_every_window),
        cmocka_unit_test(every_panel_shows_from_80x24_up),
        cmocka_unit_test(a_small_window_keeps_the_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
