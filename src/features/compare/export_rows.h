/* All the rows of one export. */
#ifndef FEATURES_COMPARE_EXPORT_ROWS_H
#define FEATURES_COMPARE_EXPORT_ROWS_H

#include "features/compare/timed_row.h"

/* Zeroed means empty. */
struct export_rows {
    struct timed_row *rows;
    size_t count;
    size_t copies; /* rows left out as exact copies of others */
    void *label_pool;
};

/* A row_taker, whose context is a struct export_rows. */
bool export_rows_add(void *context, const struct saved_row *row, struct error *error);

/* Call it after the last row. Sorts by shape and labels, so that repeats are consecutive. */
void export_rows_finish(struct export_rows *list);
void export_rows_free(struct export_rows *list);

#endif
