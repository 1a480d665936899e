/* Line plots in braille dots, with their axes. */
#ifndef TUI_WIDGETS_PLOT_H
#define TUI_WIDGETS_PLOT_H

#include "stats/trace.h"
#include "tui/widgets/scale.h"

/* Lines in braille, two dots across and four down to a cell. */
struct plot {
    struct canvas labels, area;
    struct scale across, value;
};

struct point {
    double x, y;
};

/* The line at the left, the row that holds a value, and a value's label on a row. */
void plot_value_axis(const struct plot *plot);
int plot_row(const struct plot *plot, double value);
void plot_label(const struct plot *plot, int y, unsigned style, double value);

/* Labels about `count` round values between the top row and the bottom one. */
void plot_inner_labels(const struct plot *plot, int count);

/* A point that is not finite leaves a gap. */
void plot_line(const struct plot *plot, const struct point *points, size_t count, unsigned style);

/* For values over time. The time axis holds `seconds`, and grows in steps. */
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
