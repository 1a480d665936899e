#include "tui/widgets/table_view.h"

#include <math.h>

#include "tui/widgets/box.h"

#define DENSE_WIDTH 87.0 /* up to this width, a dense table keeps no extra gaps */

enum { MARKER_WIDTH = 1, GAP = 1, WIDEST_GAP = 6 };

int table_widest(const struct table *source, size_t column)
{
    int width = 0;
    for (size_t row = 0; row < source->row_count; row++) {
        const struct table_cell cell = table_cell_at(source, row, column);
        if (!cell_is_blank(&cell))
            width = int_max(width, int_max(canvas_text_width(cell.text), 1));
    }
    return width;
}

struct table table_fitted(struct table table, int widest_text, struct table_column *columns)
{
    for (size_t i = 0; i < table.column_count; i++) {
        const int widest = table_widest(&table, i);
        columns[i] = table.columns[i];
        columns[i].width =
            int_max(columns[i].width, columns[i].is_text ? int_min(widest, widest_text) : widest);
        columns[i].is_hidden |= widest == 0;
    }
    table.columns = columns;
    return table;
}

/* Each column has a cell to spare on its left, for the mark of sorting. */
static int width_of(const struct table_column *column)
{
    return int_max(column->width, canvas_text_width(column->heading)) + GAP;
}

/* The sorted column is never dropped. A column without room gets no width. */
static void place_columns(const struct table_view *table, int width, struct rect *places)
{
    const struct table *const source = &table->source;
    const double least_gap = table->is_dense ? fmin(fmax(width / DENSE_WIDTH - 1, 0), GAP) : GAP;
    int spare = width - MARKER_WIDTH, count = 0;
    for (int order = -1; order < MAX_TABLE_COLUMNS; order++) {
        for (size_t i = 0; i < source->column_count; i++) {
            const struct table_column *const column = &source->columns[i];
            const bool is_sorted = table->is_sorted && table->sort_column == i;
            if ((is_sorted ? -1 : column->drop_order) != order || column->is_hidden ||
                (order > 0 && spare - width_of(column) < least_gap * (count + 1)))
                continue;
            places[i] = (struct rect){0, 0, width_of(column), 1};
            spare -= width_of(column);
            count++;
        }
    }
    struct rect *last = NULL;
    for (size_t i = 0, x = MARKER_WIDTH; i < source->column_count; i++) {
        if (places[i].width == 0)
            continue;
        const int gap = int_clamp(spare / int_max(count--, 1), (int)least_gap, WIDEST_GAP);
        places[i].x = (int)x;
        x += (size_t)(places[i].width + gap);
        spare -= gap;
        last = source->columns[i].is_text ? &places[i] : NULL;
    }
    if (last)
        last->width = int_max(last->width, width - last->x);
}

/* Returns the column before the text. */
static int draw_text(struct canvas line, struct rect place, const struct table_column *column,
                     unsigned style, const char *text)
{
    const struct canvas part = canvas_part(line, place);
    if (!column->is_text)
        return place.x + canvas_text_right(part, place.width, 0, style, text) - 1;
    canvas_text(part, GAP, 0, style, text);
    return place.x;
}

static void draw_headings(struct canvas line, const struct table_view *table,
                          const struct rect *places)
{
    const struct table *const source = &table->source;
    for (size_t i = 0; i < source->column_count; i++) {
        const bool is_sorted = table->is_sorted && table->sort_column == i;
        const unsigned style = is_sorted ? STYLE_ACCENT | STYLE_BOLD : STYLE_FAINT;
        const int x =
            draw_text(line, places[i], &source->columns[i], style, source->columns[i].heading);
        if (is_sorted)
            canvas_put(line, x, 0, style, table->is_descending ? U'▾' : U'▴');
        if (table->order)
            canvas_mark(line, places[i], HIT_HEADING, i);
    }
}

static void draw_row(struct canvas line, const struct table_view *table, const struct rect *places,
                     size_t row)
{
    const struct table *const source = &table->source;
    const char *const error = source->row_error ? source->row_error(source->context, row) : NULL;
    const bool is_selected = row == table->selected;
    const unsigned colour = table->is_dense ? table_cell_at(source, row, 0).style : STYLE_ACCENT;
    const unsigned selection = colour | STYLE_REVERSE | STYLE_BOLD;
    const int name_end = MARKER_WIDTH + width_of(source->columns);
    canvas_mark(line, canvas_rect(line), HIT_ROW, row);
    if (is_selected) {
        canvas_repeat(line, 0, 0, table->is_dense ? name_end : line.width, selection, ' ');
        canvas_put(line, 0, 0, selection, U'▸');
    }
    for (size_t i = 0; i < (error ? 1 : source->column_count); i++) {
        if (places[i].width == 0)
            continue;
        struct table_cell cell = table_cell_at(source, row, i);
        if (!*cell.text && isnan(cell.value))
            cell = (struct table_cell){NAN, STYLE_FAINT, "-"};
        const bool is_marked = is_selected && (i == 0 || !table->is_dense);
        draw_text(line, places[i], &source->columns[i], is_marked ? selection : cell.style,
                  cell.text);
    }
    if (error)
        canvas_print(line, name_end + GAP, 0, STYLE_BAD, "error: %s", error);
}

static void draw_scroll_bar(struct canvas bar, int first, int count)
{
    const int length = int_max(1, bar.height * bar.height / count);
    const int top = (int)lround((double)first * (bar.height - length) / (count - bar.height));
    for (int y = 0; y < length; y++)
        canvas_put(bar, 0, top + y, STYLE_FAINT, U'┃');
}

struct table_layout table_draw(struct canvas canvas, const struct table_view *table)
{
    const int count = (int)table->count, room = int_min(count, canvas.height - 1);
    const struct canvas area = canvas_columns(canvas, 0, canvas.width - (room < count ? 2 : 0));
    struct rect places[MAX_TABLE_COLUMNS] = {{0}};
    place_columns(table, area.width, places);
    draw_headings(canvas_rows(area, 0, 1), table, places);
    const int place = (int)table_place_of(table, table->selected);
    const int pinned = table->has_total && room > 1;
    const int first = scroll_start(place < count ? place : 0, count - pinned, room - pinned);
    for (int y = 0; y < room; y++)
        draw_row(canvas_rows(area, 1 + y, 1), table, places,
                 table_row_at(table, (size_t)(y < room - pinned ? first + y : count - 1)));
    const struct canvas bar = canvas_part(canvas, (struct rect){canvas.width - 1, 1, 1, room});
    if (room < count && bar.height > 0)
        draw_scroll_bar(bar, first, count);
    struct table_layout layout;
    for (size_t i = 0; i < MAX_TABLE_COLUMNS; i++)
        layout.columns[i] = canvas_columns(area, places[i].x, places[i].width);
    return layout;
}

struct table_layout table_draw_in_box(struct canvas box, int y, const struct table_view *table)
{
    const struct rect place = {1, y, box.width - 1 - BOX_MARGIN, box.height - 1 - y};
    return table_draw(canvas_part(box, place), table);
}
