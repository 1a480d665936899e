/* Maps values to positions on an axis, and chooses its ticks. */
#ifndef TUI_WIDGETS_SCALE_H
#define TUI_WIDGETS_SCALE_H

#include "base/units.h"
#include "stats/estimate.h"
#include "tui/canvas.h"

/* What an axis spans, and how its values read. `low` is under `high`, and positive if in logs. */
struct scale {
    double low, high;
    bool logarithmic;
    struct quantity (*format)(double value);
};

/* 0 at the low end and 1 at the high end; and back again. */
double scale_position(const struct scale *scale, double value);
double scale_value(const struct scale *scale, double position);

/* Which of `count` equal steps holds the value. Those beyond the ends get the first or last. */
int scale_step(const struct scale *scale, double value, int count);

/* The nearest 1, 2 or 5 times a power of ten, at or above a positive value, or at or below it. */
double scale_round_up(double value);
double scale_round_down(double value);

/* Spans positive values, in logs if they lie far apart. The ends are rounded, to avoid jitter. */
struct scale scale_of_durations(double least_ns, double most_ns);

/* Spans the interval with room to spare, but not below `least`. Its ends move in steps. */
struct scale scale_around(struct estimate interval, double least,
                          struct quantity (*format)(double value));

/* The first round value above `after`, where about `count` of them are to span the scale. */
double scale_next_tick(const struct scale *scale, double after, int count);

/* The value as an axis shows it: without the zeros that end its decimals. */
struct quantity scale_label(const struct scale *scale, double value);

/* Draws the axis across the canvas's first row: its labels go below, or else on the line. */
void scale_draw(struct canvas canvas, const struct scale *scale);

/* The same for a scale that spans `width` columns, which the canvas may cut short or exceed. */
void scale_draw_over(struct canvas canvas, const struct scale *scale, int width);

/* One tick of such an axis, unless it lies before `free_x`. Returns the next free column. */
int scale_draw_tick(struct canvas canvas, const struct scale *scale, int width, double value,
                    int free_x);

/* Writes an axis's name at the end of its line, and returns the part that is left for ticks. */
struct canvas scale_draw_name(struct canvas line, const char *name);

#endif
