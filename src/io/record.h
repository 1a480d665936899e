/* A row of an export. Scripts rely on the columns' names: add, but never rename. */
#ifndef IO_RECORD_H
#define IO_RECORD_H

#include <stdint.h>
#include <time.h>

#include "base/error.h"

/* Rises when a column of any export changes its meaning. */
enum { EXPORT_FORMAT_VERSION = 1 };

enum { MAX_COLUMNS = 112 };

enum cell_type { CELL_UNKNOWN, CELL_TEXT, CELL_LITERAL /* a number or a boolean */ };

struct record_cell {
    const char *column;
    enum cell_type type;
    char text[sizeof(struct error)];
};

struct record {
    size_t count;
    struct record_cell cells[MAX_COLUMNS];
};

/* Each adds a cell. NULL, empty text and a number that is not finite are unknown. */
void record_text(struct record *record, const char *column, const char *value);
void record_count(struct record *record, const char *column, bool known, uint64_t value);
void record_real(struct record *record, const char *column, double value);
void record_boolean(struct record *record, const char *column, bool known, bool value);

/* A count that is left empty when it is NaN. */
void record_whole(struct record *record, const char *column, double value);

/* A count that is left empty when it is 0. */
void record_amount(struct record *record, const char *column, double value);

/* These add the columns `format`, which every export has, and `time_utc`. */
void record_format(struct record *record);
void record_time(struct record *record, time_t time);

/* Rows that all have the same columns. `fill` adds one row's cells to an empty record. */
struct records {
    size_t count;
    void (*fill)(const void *source, size_t row, struct record *record);
    const void *source;
};

#endif
