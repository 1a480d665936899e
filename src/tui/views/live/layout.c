#include "tui/views/live/layout.h"

#include "tui/widgets/box.h"

enum {
    TWO_COLUMNS_WIDTH = 72,
    WORDY_WIDTH = 74,
    THREE_COLUMNS_WIDTH = 180,
    LEAST_PLOTS_HEIGHT = 6,
    LEAST_ADVICE_HEIGHT = 4,
    MOST_ADVICE_HEIGHT = 12,
    MOST_WORDY_HEIGHT = 16,
    MOST_CHECK_ROWS = 6,
    LEAST_TIMELINE_HEIGHT = 12,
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
    if (room >= rows + BOX_EDGES + 1 + ROOMY_LOWER_HEIGHT)
        return rows + BOX_EDGES + 1;
    const int height = int_min(rows + BOX_EDGES, int_max(8, room - SNUG_LOWER_HEIGHT));
    return room - height < LEAST_ADVICE_HEIGHT ? room : height;
}

static int advice_height(int room, const struct layout_request *request)
{
    const bool is_plain = request->advice == ADVICE_PLAIN;
    if (room < LEAST_PLOTS_HEIGHT)
        return room;
    if (room < LEAST_PLOTS_HEIGHT + LEAST_ADVICE_HEIGHT)
        return request->watching || (is_plain && request->check_rows == 0) ? 0 : room;
    if (is_plain)
        return int_clamp(room * 5 / 12, LEAST_ADVICE_HEIGHT, MOST_ADVICE_HEIGHT);
    return int_min(int_min(room / 2 + 1, room - LEAST_PLOTS_HEIGHT), MOST_WORDY_HEIGHT);
}

/* In a short window the checks push out the plots, but not the advice. */
static int checks_height(int rows, int room)
{
    const int height =
        int_min(int_min(rows, MOST_CHECK_ROWS) + BOX_EDGES, room - LEAST_PLOTS_HEIGHT);
    return height > BOX_EDGES ? height : 0;
}

/* The builds take the decision's place, unless there is room for both. */
static void place_advice(struct rect room, const struct layout_request *request,
                         struct rect *panels)
{
    const int side = side_width(room.width);
    const bool has_builds = request->advice == ADVICE_BUILDS;
    if (has_builds && room.width >= THREE_COLUMNS_WIDTH) {
        panels[PANEL_MACHINE] = rect_take_right(&room, room.width / 4);
        panels[PANEL_DECISION] = rect_take_right(&room, room.width * 2 / 5);
    } else if (request->advice == ADVICE_PLAIN || room.width - side >= WORDY_WIDTH) {
        panels[PANEL_MACHINE] = rect_take_right(&room, side);
    }
    panels[has_builds ? PANEL_BUILDS : PANEL_DECISION] = room;
}

static void place_plots(struct rect room, const struct layout_request *request, struct rect *panels)
{
    const int side = side_width(room.width);
    const int histograms_height = int_max(2 * request->variant_rows, 6) + BOX_EDGES;
    const bool stacks = room.height >= histograms_height + LEAST_TIMELINE_HEIGHT &&
                        (request->watching || room.height >= TALL_PLOTS_HEIGHT);
    if (request->watching && !stacks) {
        panels[PANEL_LATENCY] = rect_take_right(&room, room.width - side >= WORDY_WIDTH ? side : 0);
        panels[PANEL_TIMELINE] = room;
        return;
    }
    if (stacks)
        panels[PANEL_TIMELINE] = rect_take_bottom(
            &room, request->watching ? int_min(room.height * 3 / 5, room.height - histograms_height)
                                     : room.height / 3);
    panels[PANEL_CONVERGENCE] = rect_take_right(&room, side);
    panels[PANEL_LATENCY] = room;
}

void layout_live(struct rect room, struct layout_request request, struct rect *panels)
{
    const int snug_height = request.variant_rows + BOX_EDGES + SNUG_LOWER_HEIGHT;
    if (room.height >= snug_height + request.warning_rows)
        panels[PANEL_WARNING] = rect_take_top(&room, request.warning_rows);
    panels[PANEL_VARIANTS] =
        rect_take_top(&room, variants_height(request.variant_rows, room.height));
    panels[PANEL_CHECKS] = rect_take_top(&room, checks_height(request.check_rows, room.height));
    place_advice(rect_take_bottom(&room, advice_height(room.height, &request)), &request, panels);
    place_plots(room, &request, panels);
}
