#include "tui/widgets/table_view.h"

#include <math.h>

#include "tui/widgets/box.h"

enum { MARKER_WIDTH = 1, GAP = 1, WIDEST_GAP = 5 };

/* Each column has a cell to spare on its left, for the mark of sorting. */
static int width_of(const struct table_column *column)
{
    return int_max(column->width, canvas_text_width(column->heading)) + GAP;
}

/* The sorted column is never dropped. A column without room gets no width. */
static void place_columns(const struct table_view *table, const struct table *source, int width,
                          struct rect *places)
{
    int spare = width - MARKER_WIDTH, count = 0;
    for (int order = -1; order < MAX_TABLE_COLUMNS; order++) {
        for (size_t i = 0; i < source->column_count; i++) {
            const struct table_column *const column = &source->columns[i];
            const bool is_sorted = table->is_sorted && table->sort_column == i;
            if ((is_sorted ? -1 : column->drop_order) != order || column->is_hidden ||
                (order > 0 && width_of(column) + GAP > spare))
                continue;
            places[i] = (struct rect){0, 0, width_of(column), 1};
            spare -= width_of(column) + GAP;
            count++;
        }
    }
    struct rect *last = NULL;
    for (size_t i = 0, x = MARKER_WIDTH; i < source->column_count; i++) {
        if (places[i].width == 0)
            continue;
        const int extra = int_clamp(spare / int_max(count--, 1), 0, WIDEST_GAP);
        places[i].x = (int)x;
        x += (size_t)(places[i].width + GAP + extra);
        spare -= extra;
        last = source->columns[i].is_text ? &places[i] : NULL;
    }
    if (last)
        last->width = int_max(last->width, width - last->x);
}

/* Returns the column before the text. */
static int draw_text(const struct canvas *line, struct rect place,
                     const struct table_column *column, unsigned style, const char *text)
{
    const struct canvas part = canvas_part(line, place);
    if (!column->is_text)
        return place.x + canvas_text_right(&part, place.width, 0, style, text) - 1;
    canvas_text(&part, GAP, 0, style, text);
    return place.x;
}

static void draw_headings(const struct canvas *line, const struct table_view *table,
                          const struct table *source, const struct rect *places)
{
    for (size_t i = 0; i < source->column_count; i++) {
        const bool is_sorted = table->is_sorted && table->sort_column == i;
        const unsigned style = is_sorted ? STYLE_ACCENT | STYLE_BOLD : STYLE_FAINT;
        const int x =
            draw_text(line, places[i], &source->columns[i], style, source->columns[i].heading);
        if (is_sorted)
            canvas_put(line, x, 0, style, table->is_descending ? U'▾' : U'▴');
        canvas_mark(line, places[i], HIT_HEADING, i);
    }
}

static void draw_row(const struct canvas *line, const struct table *source,
                     const struct rect *places, size_t row, bool is_selected)
{
    const unsigned selection = STYLE_ACCENT | STYLE_REVERSE | STYLE_BOLD;
    canvas_mark(line, canvas_rect(line), HIT_ROW, row);
    if (is_selected) {
        canvas_repeat(line, 0, 0, line->width, selection, ' ');
        canvas_put(line, 0, 0, selection, U'▸');
    }
    for (size_t i = 0; i < source->column_count; i++) {
        const struct table_column *const column = &source->columns[i];
        if (places[i].width == 0)
            continue;
        struct table_cell cell = table_cell_at(source, row, i);
        if (!*cell.text && isnan(cell.value))
            cell = (struct table_cell){NAN, STYLE_FAINT, "-"};
        draw_text(line, places[i], column, is_selected ? selection : cell.style, cell.text);
    }
}

static void draw_scroll_bar(const struct canvas *bar, int first, int count)
{
    const int length = int_max(1, bar->height * bar->height / count);
    const int top = (int)lround((double)first * (bar->height - length) / (count - bar->height));
    for (int y = 0; y < length; y++)
        canvas_put(bar, 0, top + y, STYLE_FAINT, U'┃');
}

void table_draw(const struct canvas *canvas, const struct table_view *table,
                const struct table *source)
{
    const int count = (int)table->count, room = int_min(count, canvas->height - 1);
    const int width = canvas->width - (room < count ? 2 : 0);
    struct rect places[MAX_TABLE_COLUMNS] = {{0}};
    place_columns(table, source, width, places);
    const struct canvas headings = canvas_part(canvas, (struct rect){0, 0, width, 1});
    draw_headings(&headings, table, source, places);

    const int first =
        scroll_start((int)table_selected_place(table) % int_max(count, 1), count, room);
    for (int y = 0; y < room; y++) {
        const struct canvas line = canvas_part(canvas, (struct rect){0, 1 + y, width, 1});
        const size_t row = table->order[first + y];
        draw_row(&line, source, places, row, row == table->selected);
    }
    const struct canvas bar = canvas_part(canvas, (struct rect){canvas->width - 1, 1, 1, room});
    if (room < count && bar.height > 0)
        draw_scroll_bar(&bar, first, count);
}

struct canvas table_draw_in_box(const struct canvas *box, const struct table_view *table,
                                const struct table *source)
{
    const struct canvas area =
        canvas_part(box, (struct rect){1, 1, box->width - 1 - BOX_MARGIN, box->height - BOX_EDGES});
    table_draw(&area, table, source);
    return area;
}
