/* Shows a table on the screen, where it can be scrolled, sorted and filtered. */
#ifndef TUI_WIDGETS_TABLE_VIEW_H
#define TUI_WIDGETS_TABLE_VIEW_H

#include "report/table.h"
#include "tui/canvas.h"

enum { MAX_FILTER_TERMS = 8 };

/* A row must meet every term. Zeroed lets all pass. */
struct table_filter {
    size_t count;
    struct filter_term {
        size_t column;            /* SIZE_MAX for any */
        bool below, equal, above; /* what passes */
        double value;             /* NaN to look for the text */
        char text[32];
    } terms[MAX_FILTER_TERMS];
};

/* Zeroed means empty, unsorted and unfiltered. Rows are named by their place in the source. */
struct table_view {
    struct table source;
    size_t selected;
    bool user_has_selected; /* set by keys and clicks; until then, a view may move the selection */
    bool is_sorted, is_descending;
    size_t sort_column;
    struct table_filter filter;
    size_t *order, count; /* the rows on show. Without an order, the first `count` */
    bool has_total;       /* the last row stays last, and in sight */
    bool is_dense;        /* columns close up in a narrow table, and only a name shows selection */
};

/* A table that is only drawn needs no opening. No row is selected if `selected` is none of them. */
static inline struct table_view table_view_of(struct table source, size_t selected)
{
    return (struct table_view){source, selected, .count = source.row_count};
}

/*
 * For a short table that is made anew for each frame. `kept` starts zeroed, lasts between frames,
 * and takes the clicks with table_click(). This gives it the rows as they are now, sorted into
 * `order`, which holds one entry for each. After table_press() on the result, copy back `selected`.
 */
struct table_view table_view_sorted(const struct table_view *kept, struct table source,
                                    size_t *order);

static inline size_t table_row_at(const struct table_view *table, size_t place)
{
    return table->order ? table->order[place] : place;
}

/* Takes these rows in place of any others, and keeps the sorting, the filter and the selection. */
bool table_open(struct table_view *table, struct table source, struct error *error);
void table_free(struct table_view *table);

/* Call table_arrange() when the cells or the filter change, or table_place() when one row does. */
void table_arrange(struct table_view *table);
void table_place(struct table_view *table, size_t row);

/* The row's position on screen, or `count` if the filter hides it. */
size_t table_place_of(const struct table_view *table, size_t row);

/* Takes INPUT_LIST_KEYS, `s` to sort by the next column, and `S` to reverse. */
void table_press(struct table_view *table, int key);

/*
 * Selects a row. On a heading it sorts, then reverses, then puts the source's order back. True for
 * a click on the row that was selected.
 */
bool table_click(struct table_view *table, struct hit hit);

/* The width of the column's widest cell; 0 if all are blank. */
int table_widest(const struct table *source, size_t column);

/*
 * The table with its blank columns hidden, and the others as wide as their cells; text is widened
 * to `widest_text` at most. It borrows `columns`, which has room for each.
 */
struct table table_fitted(struct table table, int widest_text, struct table_column *columns);

/* Where each column is, with its heading. Empty for one that had no room. */
struct table_layout {
    struct canvas columns[MAX_TABLE_COLUMNS];
};

/* The headings, and the rows around the selected one. A last column of text takes spare width. */
struct table_layout table_draw(struct canvas canvas, const struct table_view *table);

/* The same in a box that is already drawn, from its row y on, with the marker in its margin. */
struct table_layout table_draw_in_box(struct canvas box, int y, const struct table_view *table);

/* Takes words to look for, and tests such as "rank>=16", "median<2ms" or "type=bf16". */
bool table_filter_parse(const char *text, const struct table *source, struct table_filter *filter,
                        struct error *error);
bool table_filter_passes(const struct table_filter *filter, const struct table *source, size_t row);

#endif
