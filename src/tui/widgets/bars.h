/* Bars, meters and sparklines. */
#ifndef TUI_WIDGETS_BARS_H
#define TUI_WIDGETS_BARS_H

#include "tui/widgets/scale.h"

/* Fills this share of column x from the bottom up, and an eighth of a cell at least. */
void bars_column(const struct canvas *canvas, int x, double share, unsigned style);

/* A dotted track over the place's first row, filled from the left to this share. NaN fills none. */
void bars_meter(const struct canvas *canvas, struct rect place, double share, unsigned style);

/* The newest values that fit, a column each, ending at the right. NaN leaves a gap. */
void bars_history(const struct canvas *canvas, const float *values, size_t count,
                  const struct scale *scale, unsigned style);

#endif
