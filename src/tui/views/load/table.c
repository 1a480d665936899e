/* The table of a load's sides. */
#include "base/text.h"
#include "features/load/remarks.h"
#include "tui/views/load/load.h"
#include "tui/widgets/box.h"
#include "tui/widgets/table_view.h"

void load_draw_table(const struct canvas *canvas, const struct pane *pane)
{
    const struct load_result *const result = &load_view_run(pane)->result;
    const size_t count = result->spec.side_count;
    size_t order[MAX_SIDES];
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    struct table_column columns[MAX_TABLE_COLUMNS];
    const struct table table = load_table(result, columns);
    const struct table_view view = {.selected = count, .order = order, .count = count};
    box_draw(canvas, load_title(&result->spec).text, "");
    table_draw_in_box(canvas, &view, &table);
    if (pane->ui->loads.count == 1)
        return;
    char text[128];
    text_format(text, sizeof text, "load %zu of %zu, %zu at once: [ and ] step",
                load_view_index(pane) + 1, pane->ui->loads.count, result->spec.traffic.concurrency);
    box_footnote(canvas, STYLE_ACCENT, text);
}
