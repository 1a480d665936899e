/* The rows of an export of `model` or `load`, and the columns that tell them apart. */
#ifndef FEATURES_COMPARE_FIGURE_ROWS_H
#define FEATURES_COMPARE_FIGURE_ROWS_H

#include "report/import/saved_row.h"
#include "report/wording.h"

/* Zeroed means empty. */
struct figure_rows {
    struct saved_row *rows;
    size_t count;
    size_t copies; /* rows left out as exact copies of others */
};

/* Consecutive rows of a sorted export. */
struct figure_span {
    const struct saved_row *first;
    size_t count;
};

bool figure_rows_add(struct figure_rows *list, const struct saved_row *row, struct error *error);

enum { MAX_KEY_COLUMNS = 32 };

/* Rows that agree in all the key's columns are the same row: of two files, or repeats in one. */
struct row_key {
    const struct saved_column *columns[MAX_KEY_COLUMNS];
    size_t count;
    size_t case_count; /* the first columns say what was run; the others, where and how */

    /* Where and how, if each file has one value. A change is then mentioned, but compared. */
    const struct saved_column *settings[MAX_KEY_COLUMNS];
    size_t setting_count;
};

/* Both lists have rows, of one kind. */
struct row_key row_key_of(const struct figure_rows *old, const struct figure_rows *new);
int row_key_order(const struct row_key *key, const struct saved_row *a, const struct saved_row *b);

/* Sorts by the key, and then by line. */
void figure_rows_finish(struct figure_rows *list, const struct row_key *key);

/* The rows of a finished list that match `row`. */
struct figure_span figure_rows_find(const struct figure_rows *list, const struct row_key *key,
                                    const struct saved_row *row);

/* Letter case does not count, and an unknown value comes first. */
int column_order(const struct saved_column *column, const struct saved_row *a,
                 const struct saved_row *b);

/* NaN if it is unknown. */
double column_number(const struct saved_column *column, const struct saved_row *row);

/* The value as text, or empty if it is unknown. */
struct remark column_text(const struct saved_column *column, const struct saved_row *row);

/* As "mlp.up_proj, tuned, batch 8". `shown` has a bit for each of the key's columns. */
struct remark row_key_describe(const struct row_key *key, const struct saved_row *row,
                               uint32_t shown);

/* The row's flags that name a disturbance. */
struct remark row_disturbances(const struct saved_row *row);

#endif
