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

/* Zeroed means empty, unsorted and unfiltered. Rows are always named by their place in the source.
 */
struct table_view {
    size_t selected;
    bool is_sorted, is_descending;
    size_t sort_column;
    struct table_filter filter;
    size_t *order, count, capacity; /* the rows on show */
};

/* Call table_arrange() when the rows or the filter change, or table_place() when one row does. */
bool table_arrange(struct table_view *table, const struct table *source, struct error *error);
void table_place(struct table_view *table, const struct table *source, size_t row);
void table_free(struct table_view *table);

/* The selected row's position on screen, or `count` if the filter hides it. */
size_t table_selected_place(const struct table_view *table);

/* Takes INPUT_LIST_KEYS, `s` to sort by the next column, and `S` to reverse. */
void table_press(struct table_view *table, const struct table *source, int key);

/* Selects a row or sorts by a heading. True for a click on the row that was selected. */
bool table_click(struct table_view *table, const struct table *source, struct hit hit);

/* The headings, and the rows around the selected one. The last text column takes any spare width.
 */
void table_draw(const struct canvas *canvas, const struct table_view *table,
                const struct table *source);

/* The same in a box that is already drawn, with the marker in its margin. Returns the area used. */
struct canvas table_draw_in_box(const struct canvas *box, const struct table_view *table,
                                const struct table *source);

/* Takes words to look for, and tests such as "rank>=16", "median<2ms" or "type=bf16". */
bool table_filter_parse(const char *text, const struct table *source, struct table_filter *filter,
                        struct error *error);
bool table_filter_passes(const struct table_filter *filter, const struct table *source, size_t row);

#endif
