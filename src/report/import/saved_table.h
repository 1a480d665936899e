/* One header of an export, and the rows under it. */
#ifndef REPORT_IMPORT_SAVED_TABLE_H
#define REPORT_IMPORT_SAVED_TABLE_H

#include "report/import/saved_columns.h"

enum { MOST_CELLS = 1024 };

struct cells {
    size_t count;
    const char *at[MOST_CELLS];
};

struct saved_table {
    size_t line;                      /* of the header; 0 before there is one */
    size_t named_cells, header_cells; /* up to the header's last name; and in all */
    const struct saved_column *columns[MOST_CELLS];
    const struct saved_column *missing; /* a required column that is absent */
    size_t format_cell;                 /* or SIZE_MAX */
    char delimiter;
    char decimal; /* 0 until a number shows it */
    struct saved_row blank, last_baseline;
};

/* Whether the cells name several of our columns. */
bool saved_table_is_header(const struct cells *cells);
bool saved_table_start(struct saved_table *table, const struct cells *header, char delimiter,
                       size_t line, struct error *error);

/* The error does not name the row's line. */
bool saved_table_read(struct saved_table *table, const struct cells *cells, struct saved_row *row,
                      struct error *error);

#endif
