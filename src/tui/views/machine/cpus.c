/* Each CPU's load, and the other programs that cause it. */
#include "tui/views/machine/machine.h"

#include "tui/widgets/box.h"
#include "tui/widgets/cores.h"

enum { LEAST_BOX_ROOM = 28, ROWS_PER_CORES_ROW = 8, MOST_STRIP_WIDTH = 64 };

int machine_cpus_height(const struct pane *pane, struct rect room)
{
    if (room.height < LEAST_BOX_ROOM)
        return 1;
    return BOX_EDGES + cores_height(&pane->ui->machine.cpus, room.width - 2 * BOX_MARGIN,
                                    room.height / ROWS_PER_CORES_ROW);
}

static void draw_strip(struct canvas canvas, const struct machine_readings *readings,
                       const cpu_set_t *workers)
{
    const int width = int_min(canvas.width * 3 / 8, MOST_STRIP_WIDTH);
    int x = width + 2;
    if (cores_draw(canvas_columns(canvas, 1, width), &readings->cpus, workers))
        x = canvas_text(canvas, x, 0, STYLE_ACCENT, CORES_MARK " loraprof") + 2;
    if (readings->neighbour_count > 0)
        canvas_print(canvas, x, 0, STYLE_TEXT, "busiest: %s",
                     remark_on_neighbour(&readings->neighbours[0]).text);
}

void machine_draw_cpus(struct canvas canvas, const struct pane *pane)
{
    const struct machine_readings *const readings = &pane->ui->machine;
    const cpu_set_t workers = ui_worker_cpus(pane->ui);
    if (canvas.height <= BOX_EDGES) {
        draw_strip(canvas, readings, &workers);
        return;
    }
    const struct canvas inside = box_draw(canvas, "Load of each CPU", "");
    if (cores_draw(inside, &readings->cpus, &workers))
        canvas_text_right(canvas, canvas.width - BOX_MARGIN, 0, STYLE_ACCENT,
                          " " CORES_MARK " where loraprof measures ");
    box_footnote(canvas, STYLE_TEXT, remark_on_other_load(readings).text);
}
