#include "tui/views/load/load.h"

enum {
    TABLE_EXTRA = 3, /* the borders and the headings */
    WIDE = 110,
    FOUR_PLOTS_WIDTH = 104,
    THREE_PLOTS_WIDTH = 60,
    LEAST_HEIGHT = 6, /* of the histograms, the plots and the remarks */
    MOST_REMARKS_HEIGHT = 15,
};

static void place_across(struct rect room, enum load_panel first, int count, struct rect *places)
{
    for (; count > 0; count--)
        places[(int)first + count - 1] = rect_take_right(&room, room.width / count);
}

/* The plots go in a square beside the histograms, or in a row under them. */
static void place_plots(struct rect room, struct rect *places)
{
    if (room.width >= WIDE && room.height >= 2 * LEAST_HEIGHT) {
        struct rect square = rect_take_right(&room, room.width * 11 / 20);
        place_across(rect_take_top(&square, square.height / 2), LOAD_PANEL_QUEUE, 2, places);
        place_across(square, LOAD_PANEL_POOL, 2, places);
    } else if (room.width >= THREE_PLOTS_WIDTH && room.height >= 2 * LEAST_HEIGHT) {
        place_across(rect_take_bottom(&room, room.height / 2), LOAD_PANEL_QUEUE,
                     room.width >= FOUR_PLOTS_WIDTH ? 4 : 3, places);
    }
    places[LOAD_PANEL_LATENCY] = room;
}

/* In a small window, the remarks take the plots' place once the load has ended. */
void load_lay_out(struct rect room, struct load_layout request, struct rect *places)
{
    if (room.height > LEAST_HEIGHT)
        places[LOAD_PANEL_PROGRESS] = rect_take_bottom(&room, 1);
    const int table = int_min(request.sides + TABLE_EXTRA, int_max(room.height / 2, 5));
    const int spare = room.height - table;
    if (request.sides == 0 || spare < LEAST_HEIGHT) {
        places[request.sides == 0 ? LOAD_PANEL_REMARKS : LOAD_PANEL_TABLE] = room;
        return;
    }
    places[LOAD_PANEL_TABLE] = rect_take_top(&room, table);
    const bool is_tall = spare >= 3 * LEAST_HEIGHT + 2;
    if (request.has_ended && spare >= 2 * LEAST_HEIGHT)
        places[LOAD_PANEL_REMARKS] = rect_take_bottom(
            &room, is_tall ? int_min(spare * 2 / 5, MOST_REMARKS_HEIGHT) : (spare + 1) / 2);
    else if (is_tall)
        places[LOAD_PANEL_REMARKS] = rect_take_bottom(&room, LEAST_HEIGHT);
    place_plots(room, places);
}
