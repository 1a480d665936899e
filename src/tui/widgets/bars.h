/* Meters, sparklines and latency histograms. */
#ifndef TUI_WIDGETS_BARS_H
#define TUI_WIDGETS_BARS_H

#include "stats/histogram.h"
#include "tui/widgets/scale.h"

/* A dotted track over the place's first row, filled from the left to this share. NaN fills none. */
void bars_meter(struct canvas canvas, struct rect place, double share, unsigned style);

/* The newest values that fit, a column each, ending at the right. NaN leaves a gap. */
void bars_history(struct canvas canvas, const float *values, size_t count,
                  const struct scale *scale, unsigned style);

/* A histogram, rebinned to the columns of a plot. */
struct density {
    int width;
    double samples[CANVAS_MAX_SIDE];
    uint64_t beyond; /* samples above the scale */
};

/*
 * Shares each bin among the columns that it overlaps. Bins narrower than `resolution` are widened
 * to it, so that the clock's ticks do not show as spikes.
 */
void density_rebin(struct density *density, const struct histogram_digest *digest,
                   const struct scale *scale, double resolution, int width);

/* The line that empty columns show. Draw it first. */
void density_floor(struct canvas canvas);

/* The tallest column nearly fills the canvas. Cells without a bar are left as they are. */
void density_draw(struct canvas canvas, const struct density *density, unsigned style);

/* The same in a faint shade, to lie behind another. */
void density_shadow(struct canvas canvas, const struct density *density);

/* Puts the glyph at the foot of column x, cut out of the bar if there is one. */
void density_mark(struct canvas canvas, int x, unsigned style, uint32_t glyph);

#endif
