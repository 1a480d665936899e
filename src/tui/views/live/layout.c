#include "tui/views/live/layout.h"

enum {
    BORDERS = 2,
    TWO_COLUMNS_WIDTH = 72,
    THREE_COLUMNS_WIDTH = 116,
    LEAST_PLOTS_HEIGHT = 6,
    LEAST_ADVICE_HEIGHT = 4,
    MOST_ADVICE_HEIGHT = 11,
    LEAST_TIMELINE_HEIGHT = 8,
    SNUG_LOWER_HEIGHT = 13,  /* what plots and advice share at 80x24 */
    ROOMY_LOWER_HEIGHT = 16, /* from here on, the table has a row for its headings */
    TALL_PLOTS_HEIGHT = 28,  /* from here on, the timeline shows even when not watching */
};

static int side_width(int width)
{
    return width < TWO_COLUMNS_WIDTH ? 0 : int_max(32, width * 35 / 100);
}

static int variants_height(int rows, int room)
{
    if (room >= rows + BORDERS + 1 + ROOMY_LOWER_HEIGHT)
        return rows + BORDERS + 1;
    const int height = int_min(rows + BORDERS, int_max(8, room - SNUG_LOWER_HEIGHT));
    return room - height < LEAST_ADVICE_HEIGHT ? room : height;
}

static int advice_height(int room)
{
    if (room < LEAST_PLOTS_HEIGHT)
        return room;
    if (room < LEAST_PLOTS_HEIGHT + LEAST_ADVICE_HEIGHT)
        return 0;
    return int_clamp(room * 5 / 12, LEAST_ADVICE_HEIGHT, MOST_ADVICE_HEIGHT);
}

static void place_plots(struct rect room, const struct layout_request *request, struct rect *panels)
{
    const int side = side_width(room.width);
    const int histograms_height = int_max(2 * request->variant_rows, 6) + BORDERS;
    const bool stacks = room.height >= histograms_height + LEAST_TIMELINE_HEIGHT &&
                        (request->watching || room.height >= TALL_PLOTS_HEIGHT);
    if (stacks) {
        panels[PANEL_TIMELINE] =
            rect_take_bottom(&room, int_max(LEAST_TIMELINE_HEIGHT, room.height / 3));
        panels[PANEL_CONVERGENCE] = rect_take_right(&room, side);
    } else if (request->watching && room.width >= THREE_COLUMNS_WIDTH) {
        panels[PANEL_CONVERGENCE] = rect_take_right(&room, side);
        panels[PANEL_TIMELINE] = rect_take_right(&room, room.width / 2 - 2);
    } else {
        panels[request->watching ? PANEL_TIMELINE : PANEL_CONVERGENCE] =
            rect_take_right(&room, side);
    }
    panels[PANEL_LATENCY] = room;
}

void layout_live(struct rect room, struct layout_request request, struct rect *panels)
{
    const int snug_height = request.variant_rows + BORDERS + SNUG_LOWER_HEIGHT;
    if (room.height >= snug_height + request.warning_rows)
        panels[PANEL_WARNING] = rect_take_top(&room, request.warning_rows);
    panels[PANEL_VARIANTS] =
        rect_take_top(&room, variants_height(request.variant_rows, room.height));

    struct rect advice = rect_take_bottom(&room, advice_height(room.height));
    panels[PANEL_MACHINE] = rect_take_right(&advice, side_width(advice.width));
    panels[PANEL_DECISION] = advice;
    place_plots(room, &request, panels);
}
