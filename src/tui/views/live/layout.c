/* Where the Live view's panels go. */
#include "tui/views/live/live.h"

#include "tui/widgets/box.h"

enum {
    TWO_COLUMNS_WIDTH = 72,
    WORDY_WIDTH = 74,
    THREE_COLUMNS_WIDTH = 180,

    LEAST_TABLE_HEIGHT = 8,
    LEAST_PLOTS_HEIGHT = 6,
    LEAST_ADVICE_HEIGHT = 4,
    USUAL_ADVICE_HEIGHT = 7,
    MOST_ADVICE_HEIGHT = 14,
    MOST_CHECK_ROWS = 6,
    LEAST_TIMELINE_HEIGHT = 12,
    SNUG_LOWER_HEIGHT = 9,  /* what is left at 80x24, under a long answer and the table */
    TALL_PLOTS_HEIGHT = 28, /* from here on, the timeline shows even when not watching */
};

static int side_width(int width)
{
    return width < TWO_COLUMNS_WIDTH ? 0 : int_max(32, width * 35 / 100);
}

/* With a row for the headings, where there is room. */
static int variants_height(int rows, int room)
{
    const int height =
        int_min(rows + BOX_EDGES + 1, int_max(LEAST_TABLE_HEIGHT, room - SNUG_LOWER_HEIGHT));
    return room - height < LEAST_ADVICE_HEIGHT ? room : height;
}

/*
 * The answer already has the decision, so its panel gives way to a histogram of each row. The
 * builds outrank the histograms, but not a watch's plot.
 */
static int advice_height(int room, const struct layout_request *request)
{
    int plots = int_clamp(request->variant_rows + BOX_EDGES, LEAST_PLOTS_HEIGHT, SNUG_LOWER_HEIGHT);
    if (request->watching)
        plots = request->has_builds ? LEAST_PLOTS_HEIGHT : SNUG_LOWER_HEIGHT;
    const bool builds_lead = request->has_builds && !request->watching;
    if (room < plots + (builds_lead ? USUAL_ADVICE_HEIGHT : LEAST_ADVICE_HEIGHT))
        return room < LEAST_PLOTS_HEIGHT || builds_lead ? room : 0;
    return int_min(int_clamp(room * 3 / 8, USUAL_ADVICE_HEIGHT, MOST_ADVICE_HEIGHT), room - plots);
}

/* In a short window the checks push out the advice, but not the plots. */
static int checks_height(int rows, int room)
{
    const int height =
        int_min(int_min(rows, MOST_CHECK_ROWS) + BOX_EDGES, room - LEAST_PLOTS_HEIGHT);
    return height > BOX_EDGES ? height : 0;
}

/* The builds take the decision's place, unless there is room for both. */
static void place_advice(struct rect room, bool has_builds, struct rect *panels)
{
    const int side = side_width(room.width);
    if (has_builds && room.width >= THREE_COLUMNS_WIDTH) {
        panels[PANEL_MACHINE] = rect_take_right(&room, room.width / 4);
        panels[PANEL_DECISION] = rect_take_right(&room, room.width * 2 / 5);
    } else if (!has_builds || room.width - side >= WORDY_WIDTH) {
        panels[PANEL_MACHINE] = rect_take_right(&room, side);
    }
    panels[has_builds ? PANEL_BUILDS : PANEL_DECISION] = room;
}

/* Without a row of advice, the machine goes beside the main plot. */
static void place_plots_alone(struct rect room, bool watching, struct rect *panels)
{
    const int width = side_width(room.width);
    struct rect side =
        rect_take_right(&room, watching && room.width - width < WORDY_WIDTH ? 0 : width);
    const bool has_both = side.height >= 2 * LEAST_ADVICE_HEIGHT;
    panels[PANEL_MACHINE] =
        rect_take_bottom(&side, watching ? side.height : has_both * side.height / 2);
    panels[PANEL_CONVERGENCE] = side;
    panels[watching ? PANEL_TIMELINE : PANEL_LATENCY] = room;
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
    panels[PANEL_ANSWER] = rect_take_top(&room, int_min(request.answer_rows, room.height / 3));
    const int snug_height = request.variant_rows + BOX_EDGES + 1 + SNUG_LOWER_HEIGHT;
    if (room.height >= snug_height + request.warning_rows)
        panels[PANEL_WARNING] = rect_take_top(&room, request.warning_rows);
    panels[PANEL_VARIANTS] =
        rect_take_top(&room, variants_height(request.variant_rows, room.height));
    panels[PANEL_CHECKS] = rect_take_top(&room, checks_height(request.check_rows, room.height));
    const struct rect advice = rect_take_bottom(&room, advice_height(room.height, &request));
    if (advice.height == 0) {
        place_plots_alone(room, request.watching, panels);
        return;
    }
    place_advice(advice, request.has_builds, panels);
    place_plots(room, &request, panels);
}
