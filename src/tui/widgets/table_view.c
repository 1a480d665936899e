#include "tui/widgets/table_view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "tui/input.h"

struct ordering {
    const struct table_view *table;
    const struct table *source;
};

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct table_view *const table = ((const struct ordering *)context)->table;
    const struct table *const source = ((const struct ordering *)context)->source;
    const size_t one = *(const size_t *)left, other = *(const size_t *)right;
    int order = 0;
    if (table->is_sorted) {
        const struct table_cell a = source->cell(source->context, one, table->sort_column);
        const struct table_cell b = source->cell(source->context, other, table->sort_column);
        if (!isnan(a.value) != !isnan(b.value))
            return isnan(a.value) ? 1 : -1;
        order = (a.value > b.value) - (a.value < b.value);
        order = order ? order : strcmp(a.text, b.text);
    }
    if (order == 0)
        return (one > other) - (one < other);
    return table->is_descending ? -order : order;
}

static void sort(struct table_view *table, const struct table *source)
{
    if (table->count > 0)
        qsort_r(table->order, table->count, sizeof *table->order, compare_rows,
                &(struct ordering){table, source});
}

/* Returns the count if the row is filtered out. */
static size_t place_of(const struct table_view *table, size_t row)
{
    size_t place = 0;
    while (place < table->count && table->order[place] != row)
        place++;
    return place;
}

size_t table_selected_place(const struct table_view *table)
{
    return place_of(table, table->selected);
}

bool table_arrange(struct table_view *table, const struct table *source, struct error *error)
{
    if (source->row_count > table->capacity) {
        size_t *const order = error_calloc(size_multiply(source->row_count, sizeof *order), error);
        if (!order)
            return false;
        free(table->order);
        table->order = order;
        table->capacity = source->row_count;
    }
    table->count = 0;
    for (size_t row = 0; row < source->row_count; row++)
        if (table_filter_passes(&table->filter, source, row))
            table->order[table->count++] = row;
    sort(table, source);
    if (table->count > 0 && table_selected_place(table) == table->count)
        table->selected = table->order[0];
    return true;
}

void table_place(struct table_view *table, const struct table *source, size_t row)
{
    size_t *const order = table->order;
    const size_t old = place_of(table, row);
    if (old < table->count)
        memmove(order + old, order + old + 1, (--table->count - old) * sizeof *order);
    if (table->count == table->capacity || !table_filter_passes(&table->filter, source, row))
        return;
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (compare_rows(order + middle, &row, &(struct ordering){table, source}) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    memmove(order + low + 1, order + low, (table->count++ - low) * sizeof *order);
    order[low] = row;
}

void table_free(struct table_view *table)
{
    free(table->order);
    table->order = NULL;
    table->count = table->capacity = 0;
}

/* After the last column, the rows go back to the source's order. */
static void choose_next_column(struct table_view *table, const struct table *source)
{
    size_t column = table->is_sorted ? table->sort_column + 1 : 0;
    while (column < source->column_count && source->columns[column].is_hidden)
        column++;
    table->is_sorted = column < source->column_count;
    table->sort_column = column;
    table->is_descending = false;
}

void table_press(struct table_view *table, const struct table *source, int key)
{
    const size_t place = table_selected_place(table);
    if (key == 's' || (key == 'S' && !table->is_sorted))
        choose_next_column(table, source);
    table->is_descending ^= key == 'S';
    if (key == 's' || key == 'S')
        sort(table, source);
    else if (table->count > 0)
        table->selected =
            table->order[place < table->count ? input_move(key, place, table->count) : 0];
}

bool table_click(struct table_view *table, const struct table *source, struct hit hit)
{
    const bool was_selected = hit.kind == HIT_ROW && hit.index == table->selected;
    if (hit.kind == HIT_ROW)
        table->selected = hit.index;
    if (hit.kind == HIT_HEADING) {
        table->is_descending =
            table->is_sorted && table->sort_column == hit.index && !table->is_descending;
        table->is_sorted = true;
        table->sort_column = hit.index;
        sort(table, source);
    }
    return was_selected;
}
