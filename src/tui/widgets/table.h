/* A table that scrolls, sorts and filters. It asks its source for entries, and stores none. */
#ifndef TUI_WIDGETS_TABLE_H
#define TUI_WIDGETS_TABLE_H

#include "base/units.h"
#include "tui/canvas.h"

enum { MAX_TABLE_COLUMNS = 32, MAX_FILTER_TERMS = 8 };

struct table_column {
    const char *heading;
    int width;                               /* at least; 0 leaves the column out */
    int rank;                                /* a narrow table drops the highest first */
    bool is_text;                            /* text is set left, and numbers right */
    struct quantity (*format)(double value); /* for entries that have no text */
};

/* Rows sort by value, with NaN last, and then by text. */
struct table_entry {
    double value;
    unsigned style;
    char text[96];
};

struct table_source {
    const struct table_column *columns;
    size_t column_count, row_count;
    struct table_entry (*entry)(const void *context, size_t row, size_t column);
    const void *context;
};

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
struct table {
    size_t selected;
    bool is_sorted, is_descending;
    size_t sort_column;
    struct table_filter filter;
    size_t *order, count, capacity; /* the rows on show */
};

/* Call this when the rows or the filter have changed, or else the next for one row that has. */
bool table_arrange(struct table *table, const struct table_source *source, struct error *error);
void table_place(struct table *table, const struct table_source *source, size_t row);
void table_free(struct table *table);

/* The count if the filter hides it. */
size_t table_selected_place(const struct table *table);

/* Takes INPUT_LIST_KEYS, `s` to sort by the next column, and `S` to reverse. */
void table_press(struct table *table, const struct table_source *source, int key);

/* Selects a row or sorts by a heading. True for a click on the row that was selected. */
bool table_click(struct table *table, const struct table_source *source, struct hit hit);

/* The headings, and the rows around the selected one. The last text column takes any spare width.
 */
void table_draw(const struct canvas *canvas, const struct table *table,
                const struct table_source *source);

/* The same in a box that has been drawn, with the marker in its margin. Returns what it took. */
struct canvas table_draw_in_box(const struct canvas *box, const struct table *table,
                                const struct table_source *source);

/* Takes words to look for, and tests such as "rank>=16", "median<2ms" or "type=bf16". */
bool table_filter_parse(const char *text, const struct table_source *source,
                        struct table_filter *filter, struct error *error);
bool table_filter_passes(const struct table_filter *filter, const struct table_source *source,
                         size_t row);

#endif
