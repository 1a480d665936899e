#include "tui/views/fusion/fusion.h"

enum {
    TABLE_FRAME = 3,
    LEAST_TABLE_HEIGHT = 7,
    REASON_HEIGHT = 6,
    SIDE_REASON_HEIGHT = 18,
    LEAST_PLOT_HEIGHT = 7,
    TALL_HEIGHT = 40,
    TWO_PLOTS_WIDTH = 100,
    SIDE_COLUMN_WIDTH = 170,
};

static void place_side(struct rect side, struct rect *places)
{
    const int height = int_max(side.height - SIDE_REASON_HEIGHT, side.height / 2);
    if (height >= LEAST_PLOT_HEIGHT)
        places[FUSION_PREDICTIONS] = rect_take_bottom(&side, height);
    places[FUSION_REASON] = side;
}

/* The plots get what a short table can spare, and a share of any window that has room. */
void fusion_lay_out(struct rect room, size_t decisions, struct rect *places)
{
    const bool has_side = room.width >= SIDE_COLUMN_WIDTH;
    if (room.height > LEAST_TABLE_HEIGHT)
        places[FUSION_PROGRESS] = rect_take_bottom(&room, 1);
    if (has_side)
        place_side(rect_take_right(&room, room.width / 3), places);

    const int reason_height = has_side ? 0 : REASON_HEIGHT * (1 + (room.height >= TALL_HEIGHT));
    const int wanted = (int)decisions + TABLE_FRAME, spare = room.height - reason_height;
    const int plots_height =
        int_max(spare - wanted, int_min(spare * 3 / 7 + 1, spare - LEAST_TABLE_HEIGHT));
    struct rect plots =
        rect_take_bottom(&room, plots_height >= LEAST_PLOT_HEIGHT ? plots_height : 0);
    if (!has_side && plots.width >= TWO_PLOTS_WIDTH)
        places[FUSION_PREDICTIONS] = rect_take_right(&plots, plots.width * 9 / 20);
    places[FUSION_BENEFITS] = plots;
    if (!has_side && room.height >= int_min(wanted, LEAST_TABLE_HEIGHT) + reason_height)
        places[FUSION_REASON] = rect_take_bottom(&room, reason_height);
    places[FUSION_TABLE] = room;
}
