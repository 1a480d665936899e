#include "tui/views/model/model.h"

enum {
    TABLE_EXTRA = 4, /* the borders, the headings and the total */
    BARS_EXTRA = 3,
    SIDE_REPORT_WIDTH = 170,
    SIDE_REPORT_HEIGHT = 28,
    TWO_BARS_WIDTH = 104,
    PREVIEW_WIDTH = 112,
    LEAST_REPORT_HEIGHT = 6,
    LEAST_TABLE_HEIGHT = 6,
    WELCOME_HEIGHT = 6,
};

static void place_presets(struct rect room, struct rect *places)
{
    if (room.height >= 2 * WELCOME_HEIGHT)
        places[MODEL_WELCOME] = rect_take_top(&room, WELCOME_HEIGHT);
    if (room.width >= PREVIEW_WIDTH)
        places[MODEL_PREVIEW] = rect_take_right(&room, room.width * 2 / 5);
    places[MODEL_PRESETS] = room;
}

/* The adapter's bars go beside or under the others, unless they have a place already. */
static void place_bars(struct rect room, int least_height, struct rect *places)
{
    const bool needs_place = rect_is_empty(places[MODEL_ADDED]);
    if (needs_place && room.width >= TWO_BARS_WIDTH)
        places[MODEL_ADDED] = rect_take_right(&room, room.width / 2);
    else if (needs_place && room.height >= 2 * least_height)
        places[MODEL_ADDED] = rect_take_bottom(&room, room.height / 2);
    places[MODEL_TIME] = room;
}

static void place_side(struct rect provider, int least_bars, struct rect *places)
{
    if (provider.height >= SIDE_REPORT_HEIGHT + least_bars)
        places[MODEL_ADDED] = rect_take_bottom(&provider, provider.height - SIDE_REPORT_HEIGHT);
    places[MODEL_REPORT] = provider;
}

void model_lay_out(struct rect room, int lines, struct rect *places)
{
    if (lines == 0) {
        place_presets(room, places);
        return;
    }
    if (room.height > LEAST_TABLE_HEIGHT)
        places[MODEL_PROGRESS] = rect_take_bottom(&room, 1);
    const int spare = room.height - (lines + TABLE_EXTRA), least_bars = lines + BARS_EXTRA;
    if (room.width >= SIDE_REPORT_WIDTH) {
        place_side(rect_take_right(&room, room.width * 2 / 5), least_bars, places);
    } else if (room.height >= LEAST_TABLE_HEIGHT + LEAST_REPORT_HEIGHT) {
        const int rest = spare - least_bars;
        places[MODEL_REPORT] = rect_take_bottom(
            &room, rest >= LEAST_REPORT_HEIGHT ? int_min(rest, 2 * LEAST_REPORT_HEIGHT + rest / 4)
                                               : int_max(spare, LEAST_REPORT_HEIGHT));
    }
    if (room.height >= lines + TABLE_EXTRA + least_bars)
        place_bars(rect_take_bottom(&room, room.height - lines - TABLE_EXTRA), least_bars, places);
    places[MODEL_LAYERS] = room;
}
