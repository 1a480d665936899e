/* Where the Check view's panels go. */
#include "tui/views/check/check.h"
#include "tui/widgets/box.h"

enum {
    TABLE_EXTRA = 3, /* the borders and the headings */
    LEAST_TABLE_HEIGHT = 6,
    USUAL_TABLE_HEIGHT = 10, /* a longer table scrolls, unless there is room to spare */
    LEAST_DETAILS_HEIGHT = 4,
    OUTPUTS_WIDTH = 67,
    PAIR_WIDTH = 120, /* the outputs and the ways fit side by side */
};

static int table_height(int rows)
{
    return rows > 0 ? rows + TABLE_EXTRA : 0;
}

/* Room goes to the outputs, the start of the details, the ways, and the rest of the details. */
static void place_under_answer(struct rect room, struct check_layout rows, struct rect *places)
{
    const bool is_pair = room.width >= PAIR_WIDTH && rows.outputs > 0 && rows.ways > 0;
    const int modules = table_height(rows.modules), least = int_min(modules, USUAL_TABLE_HEIGHT);
    int spare = int_max(room.height - least, 0);
    const int paired = is_pair ? take_rows(&spare, table_height(rows.ways)) : 0;
    const int outputs = paired ? 0 : take_rows(&spare, table_height(rows.outputs));
    int details = rows.details > 0 ? take_rows(&spare, LEAST_DETAILS_HEIGHT) : 0;
    const int ways = paired ? 0 : take_rows(&spare, table_height(rows.ways));
    if (details > 0)
        details +=
            int_max(int_min(spare, rows.details + BOX_EDGES - details), spare - (modules - least));

    places[CHECK_PANEL_DETAILS] = rect_take_bottom(&room, details);
    struct rect lowest = rect_take_bottom(&room, paired + ways);
    const int left = paired ? int_max(OUTPUTS_WIDTH, room.width * 9 / 20) : 0;
    places[CHECK_PANEL_WAYS] = rect_take_right(&lowest, room.width - left);
    places[CHECK_PANEL_OUTPUTS] = paired ? lowest : rect_take_bottom(&room, outputs);
    places[CHECK_PANEL_MODULES] = room;
}

void check_lay_out(struct rect room, struct check_layout rows, struct rect *places)
{
    if (rows.is_running)
        places[CHECK_PANEL_PROGRESS] = rect_take_bottom(&room, 1);
    if (rows.modules == 0 || room.height <= LEAST_TABLE_HEIGHT + BOX_EDGES) {
        places[CHECK_PANEL_ANSWER] = room;
        return;
    }
    places[CHECK_PANEL_ANSWER] =
        rect_take_top(&room, int_min(rows.answer + BOX_EDGES, room.height - LEAST_TABLE_HEIGHT));
    place_under_answer(room, rows, places);
}
