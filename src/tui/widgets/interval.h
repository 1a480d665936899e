/* Draws a confidence interval on one row, against a threshold. */
#ifndef TUI_WIDGETS_INTERVAL_H
#define TUI_WIDGETS_INTERVAL_H

#include "tui/widgets/scale.h"
#include "tui/widgets/table_view.h"

/* A scale for fractions that includes 0, and ends on multiples of `step`. */
struct scale interval_scale(double least, double most, double step);

/* Good if the whole interval is above `mark`, plain if none of it is, or else a warning. */
unsigned interval_style(struct estimate estimate, double mark);

/* A change in that style, marked if it may be zero. */
struct table_cell interval_cell(struct estimate change, double mark);

/* An estimate without an interval is hollow, and one beyond the scale is an arrow. */
void interval_draw(const struct canvas *row, const struct scale *scale, struct estimate estimate,
                   double mark, unsigned style);

/* Where table_draw() has put a column: its heading and its rows. Empty if it had no room. */
struct canvas interval_column(const struct canvas *table, size_t column);

#endif
