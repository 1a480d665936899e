#include "tui/widgets/table_view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "tui/input.h"

/* Formatting each number would slow the sorting of a long table. */
static struct table_cell sort_key(const struct table_view *table, size_t row)
{
    const struct table *const source = &table->source;
    return source->cell ? source->cell(source->context, row, table->sort_column)
                        : table_cell_at(source, row, table->sort_column);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct table_view *const table = context;
    const struct table *const source = &table->source;
    const size_t one = *(const size_t *)left, other = *(const size_t *)right;
    int order = 0;
    if (table->is_sorted && !(table->has_total && size_max(one, other) + 1 == source->row_count)) {
        const struct table_cell a = sort_key(table, one), b = sort_key(table, other);
        if (!isnan(a.value) != !isnan(b.value))
            return isnan(a.value) ? 1 : -1;
        order = (a.value > b.value) - (a.value < b.value);
        order = order ? order : strverscmp(a.text, b.text);
    }
    if (order == 0)
        return (one > other) - (one < other);
    return table->is_descending ? -order : order;
}

static void sort(struct table_view *table)
{
    if (table->count > 0)
        qsort_r(table->order, table->count, sizeof *table->order, compare_rows, table);
}

size_t table_place_of(const struct table_view *table, size_t row)
{
    size_t place = 0;
    while (place < table->count && table_row_at(table, place) != row)
        place++;
    return place;
}

void table_arrange(struct table_view *table)
{
    table->count = 0;
    for (size_t row = 0; row < table->source.row_count; row++)
        if (table_filter_passes(&table->filter, &table->source, row))
            table->order[table->count++] = row;
    sort(table);
    if (table->count > 0 && table_place_of(table, table->selected) == table->count)
        table->selected = table->order[0];
}

struct table_view table_view_sorted(const struct table_view *kept, struct table source,
                                    size_t *order)
{
    struct table_view table = *kept;
    table.source = source;
    table.order = order;
    table.is_sorted &= table.sort_column < source.column_count;
    table_arrange(&table);
    return table;
}

bool table_open(struct table_view *table, struct table source, struct error *error)
{
    table_free(table);
    table->order =
        error_calloc(size_multiply(size_max(source.row_count, 1), sizeof *table->order), error);
    if (!table->order)
        return false;
    table->source = source;
    table_arrange(table);
    return true;
}

void table_place(struct table_view *table, size_t row)
{
    size_t *const order = table->order;
    const size_t old = table_place_of(table, row);
    if (old < table->count)
        memmove(order + old, order + old + 1, (--table->count - old) * sizeof *order);
    if (!table_filter_passes(&table->filter, &table->source, row))
        return;
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (compare_rows(order + middle, &row, table) < 0)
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
    table->count = table->source.row_count = 0;
}

/* After the last column, the rows go back to the source's order. */
static void choose_next_column(struct table_view *table)
{
    size_t column = table->is_sorted ? table->sort_column + 1 : 0;
    while (column < table->source.column_count && table->source.columns[column].is_hidden)
        column++;
    table->is_sorted = column < table->source.column_count;
    table->sort_column = column;
    table->is_descending = false;
}

void table_press(struct table_view *table, int key)
{
    const size_t place = table_place_of(table, table->selected);
    table->user_has_selected = true;
    if (key == 's' || (key == 'S' && !table->is_sorted))
        choose_next_column(table);
    table->is_descending ^= key == 'S';
    if (key == 's' || key == 'S')
        sort(table);
    else if (table->count > 0)
        table->selected =
            table->order[place < table->count ? input_move(key, place, table->count) : 0];
}

bool table_click(struct table_view *table, struct hit hit)
{
    const bool was_selected = hit.kind == HIT_ROW && hit.index == table->selected;
    table->user_has_selected = true;
    if (hit.kind == HIT_ROW)
        table->selected = hit.index;
    if (hit.kind == HIT_HEADING) {
        const bool is_again = table->is_sorted && table->sort_column == hit.index;
        table->is_sorted = !is_again || !table->is_descending;
        table->is_descending = is_again && !table->is_descending;
        table->sort_column = hit.index;
        sort(table);
    }
    return was_selected;
}
