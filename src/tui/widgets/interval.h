/* Draws a confidence interval on one row, against a threshold. */
#ifndef TUI_WIDGETS_INTERVAL_H
#define TUI_WIDGETS_INTERVAL_H

#include "report/table.h"
#include "tui/widgets/scale.h"

/* A scale for fractions that includes 0, and ends on multiples of `step`. */
struct scale interval_scale(double least, double most, double step);

/* Good if the whole interval is above `mark`, plain if none of it is, or else a warning. */
unsigned interval_style(struct estimate estimate, double mark);

/* A change in that style, marked if it may be zero. */
struct table_cell interval_cell(struct estimate change, double mark);

/* An estimate without an interval is hollow, and one beyond the scale is an arrow. */
void interval_draw(struct canvas row, const struct scale *scale, struct estimate estimate,
                   double mark, unsigned style);

#endif
