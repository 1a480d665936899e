/* Which rows of a comparison its table shows, and their notes. */
#ifndef FEATURES_COMPARE_SHOWN_ROWS_H
#define FEATURES_COMPARE_SHOWN_ROWS_H

#include "features/compare/diff.h"
#include "report/print.h"

/* So that a long sweep's table stays short. */
enum { MOST_SHOWN = 40, MOST_SHOWN_OF_A_KIND = 10 };
enum { MOST_ROWS = MOST_SHOWN + OUTCOME_COUNT * MOST_SHOWN_OF_A_KIND };

/* Places in the diff's changes. */
struct shown_rows {
    size_t count, at[MOST_ROWS];
};

struct shown_rows diff_shown_rows(const struct diff *diff);

/* Zeroed means empty. Rows with the same note share a number. */
struct footnotes {
    size_t row_count, count;
    size_t numbers[MOST_ROWS]; /* by row: from 1, or 0 */
    struct remark notes[MOST_ROWS];
};

/* Call it for each shown row in turn. The note may be empty. */
void footnotes_add(struct footnotes *footnotes, struct remark note);
struct table_cell footnotes_cell(const struct footnotes *footnotes, size_t row);

/* Also says how many of the diff's rows are not shown. */
void footnotes_print(struct printer *printer, const struct footnotes *footnotes, size_t all_rows);

#endif
