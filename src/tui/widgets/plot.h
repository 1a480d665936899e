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

/* A time axis that holds `seconds`, and grows in steps. */
struct scale plot_seconds(double seconds);

/* Divides the canvas, and draws the value axis at its left without labels. */
struct plot plot_open(struct canvas canvas, int label_width, struct scale across,
                      struct scale value);

/* Labels about `count` round values, and returns how many there were. Or labels the two ends. */
int plot_label_ticks(const struct plot *plot, int count);
void plot_label_ends(const struct plot *plot);

/* plot_open() and plot_label_ends(). */
struct plot plot_begin(struct canvas canvas, int label_width, struct scale across,
                       struct scale value);

/* The row that holds a value. */
int plot_row(const struct plot *plot, double value);

/* A point that is not finite leaves a gap. A filled trace reaches down to the axis. */
void plot_line(const struct plot *plot, const struct point *points, size_t count, unsigned style);
void plot_trace(const struct plot *plot, const struct trace *trace, unsigned style, bool is_filled);

/* A trace between the ends of its interval, which are faint. */
void plot_interval(const struct plot *plot, const struct trace *trace, unsigned style);

/* A labelled line: dotted in the open, and a gap in a series that was drawn before it. */
void plot_target(const struct plot *plot, double value, unsigned style);

/* Draws the plot's time axis on the bottom edge of the box that it lies in. */
void plot_time_axis(const struct plot *plot, struct canvas box);

#endif
