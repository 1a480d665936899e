#include "tui/views/sweep/sweep.h"
#include "tui/widgets/box.h"

enum {
    TWO_COLUMNS_WIDTH = 110,
    TWO_PLOTS_WIDTH = 100,
    LEAST_MAIN_HEIGHT = 8,
    LEAST_CELL_HEIGHT = 12,
    LEAST_PLOTS_HEIGHT = 9,
    LEAST_FINDINGS_HEIGHT = 4,
    MOST_FINDINGS_HEIGHT = 9,
};

static int findings_height(int room)
{
    if (room < LEAST_MAIN_HEIGHT + LEAST_FINDINGS_HEIGHT)
        return 0;
    return int_clamp((room + 1) / 4, LEAST_FINDINGS_HEIGHT, MOST_FINDINGS_HEIGHT) - (room > 24);
}

/* Side by side, unless the room is tall for its width. */
static void place_plots(struct rect room, struct rect *places)
{
    if (room.height >= 2 * LEAST_PLOTS_HEIGHT && room.width < 5 * room.height)
        places[SWEEP_SECOND_PLOT] = rect_take_bottom(&room, room.height / 2);
    else if (room.width >= TWO_PLOTS_WIDTH)
        places[SWEEP_SECOND_PLOT] = rect_take_right(&room, room.width / 2);
    places[SWEEP_FIRST_PLOT] = room;
}

void sweep_lay_out(struct rect room, struct sweep_layout request, struct rect *places)
{
    const bool has_cell = room.width >= TWO_COLUMNS_WIDTH;
    if (room.height > LEAST_MAIN_HEIGHT)
        places[SWEEP_PROGRESS] = rect_take_bottom(&room, 1);
    places[SWEEP_FINDINGS] = rect_take_bottom(&room, findings_height(room.height));

    /* The plots get what the map or the table can spare, and a share of any tall window. */
    const int wanted = int_max(request.wanted_rows + BOX_EDGES, has_cell ? LEAST_CELL_HEIGHT : 0);
    const int plots_height = room.height >= 4 * LEAST_PLOTS_HEIGHT
                                 ? room.height * 2 / 5
                                 : int_min(room.height - wanted, room.height / 2);
    if (request.has_plots && request.display != DISPLAY_PLOTS && plots_height >= LEAST_PLOTS_HEIGHT)
        place_plots(rect_take_bottom(&room, plots_height), places);

    if (has_cell && (request.display != DISPLAY_TABLE || room.width >= TWO_COLUMNS_WIDTH * 3 / 2))
        places[SWEEP_CELL] = rect_take_right(&room, int_clamp(room.width * 3 / 8, 44, 66));
    if (request.display == DISPLAY_PLOTS)
        place_plots(room, places);
    else
        places[request.display == DISPLAY_MAP ? SWEEP_MAP : SWEEP_TABLE] = room;
}
