/* Where the Load view's panels go. */
#include "tui/views/load/load.h"

enum {
    TABLE_EXTRA = 3, /* the borders and the headings */
    WIDE = 110,
    TWO_PLOTS_WIDTH = 60,
    LEAST_HEIGHT = 6, /* of the histograms and the plots */
    LEAST_REMARKS_HEIGHT = 4,
    MOST_REMARKS_HEIGHT = 15,
};

static void place_across(struct rect room, enum load_panel first, int count, struct rect *places)
{
    for (; count > 0; count--)
        places[(int)first + count - 1] = rect_take_right(&room, room.width / count);
}

/* Only our decoder shows its queue, its batch and its KV pool. */
static void place_plots(struct rect room, const struct load_layout *request, struct rect *places)
{
    const bool is_tall = room.height >= 2 * LEAST_HEIGHT;
    if (!request->is_server && is_tall && room.width >= TWO_PLOTS_WIDTH)
        place_across(rect_take_bottom(&room, room.height / 2), LOAD_PANEL_QUEUE, 3, places);
    if (request->is_server && request->is_local && room.width >= WIDE)
        places[LOAD_PANEL_MACHINE] = rect_take_right(&room, room.width * 3 / 10);
    if (request->comparison_rows > 0 && room.width >= TWO_PLOTS_WIDTH)
        places[LOAD_PANEL_CONVERGENCE] = rect_take_right(&room, room.width * 2 / 5);
    places[LOAD_PANEL_LATENCY] = room;
}

/* A table gets at most half the room, or all of it where nothing would fit below. */
static struct rect take_table(struct rect *room, int rows)
{
    const int height = rows > 0 ? int_min(rows + TABLE_EXTRA, int_max(room->height / 2, 7)) : 0;
    return rect_take_top(
        room, rows > 0 && room->height - height < LEAST_REMARKS_HEIGHT ? room->height : height);
}

void load_lay_out(struct rect room, struct load_layout request, struct rect *places)
{
    if (room.height > LEAST_HEIGHT)
        places[LOAD_PANEL_PROGRESS] = rect_take_bottom(&room, 1);
    places[LOAD_PANEL_ANSWER] = rect_take_top(&room, int_min(request.answer_rows, room.height / 3));
    places[LOAD_PANEL_COMPARISON] = take_table(&room, request.comparison_rows);
    places[LOAD_PANEL_RESTARTS] = take_table(&room, request.restart_rows);
    if (request.comparison_rows == 0 ||
        room.height >= request.sides + TABLE_EXTRA + 3 * LEAST_HEIGHT)
        places[LOAD_PANEL_TABLE] = take_table(&room, request.sides);
    if (request.sides == 0 || room.height < LEAST_HEIGHT) {
        places[LOAD_PANEL_REMARKS] = room;
        return;
    }
    /* Most remarks come at the end, and in a small window they then take the plots' place. */
    const int wanted =
        request.has_ended
            ? int_clamp(room.height * 2 / 5, 2 * LEAST_REMARKS_HEIGHT, MOST_REMARKS_HEIGHT)
            : int_clamp(room.height / 4, LEAST_REMARKS_HEIGHT, MOST_REMARKS_HEIGHT);
    if (room.height - wanted >= LEAST_HEIGHT || request.has_ended)
        places[LOAD_PANEL_REMARKS] =
            rect_take_bottom(&room, room.height - wanted >= LEAST_HEIGHT ? wanted : room.height);
    place_plots(room, &request, places);
}
