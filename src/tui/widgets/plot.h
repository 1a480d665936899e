#ifndef TUI_WIDGETS_PLOT_H
#define TUI_WIDGETS_PLOT_H

#include "stats/trace.h"
#include "tui/widgets/scale.h"

/* Lines over time in braille, two dots across and four down to a cell. */
struct plot {
    struct canvas labels, area;
    struct scale time, value;
};

/* Draws the value axis at the left. The time axis holds `seconds`, and grows in steps. */
struct plot plot_begin(const struct canvas *canvas, int label_width, struct scale value,
                       double seconds);

struct series {
    const struct trace *trace;
    double (*read)(const struct trace_point *point); /* NaN leaves a gap */
    unsigned style;
    bool is_filled; /* down to the axis */
};

void plot_series(const struct plot *plot, const struct series *series);

/* A labelled line: dotted in the open, and a gap in a series that was drawn before it. */
void plot_target(const struct plot *plot, double value, unsigned style);

/* Readers for a series. */
double plot_point_value(const struct trace_point *point);
double plot_point_spread(const struct trace_point *point);

/* Draws the plot's time axis on the bottom edge of the box that it lies in. */
void plot_time_axis(const struct plot *plot, const struct canvas *box);

#endif
