/* Lines and points in a box, on axes that fit themselves to the data. */
#ifndef TUI_WIDGETS_CHART_H
#define TUI_WIDGETS_CHART_H

#include "tui/widgets/plot.h"

enum { MAX_CHART_SERIES = 24 };

struct chart_axis {
    struct quantity (*format)(double value);
    enum {
        CHART_FITTED,      /* in logs if the values are positive and lie far apart */
        CHART_LOGARITHMIC, /* if they are positive */
        CHART_LINEAR,
        CHART_FROM_ZERO,
    } kind;
    const char *name; /* the x axis's label, or for y the box's title */
};

struct chart_series {
    const char *name; /* written beside its last point; may be NULL */
    unsigned style;
    const struct point *points; /* a NaN leaves a gap */
    size_t count;
    bool is_joined;
    uint32_t glyph; /* to put at each point; or 0, for a dot where there is no line */
};

struct chart {
    struct chart_axis across, down;
    bool ticks_at_points; /* of the first series, in place of round values */
    const char *note;     /* at the top right; may be NULL */
    size_t series_count;  /* later ones lie on top */
    struct chart_series series[MAX_CHART_SERIES];
};

void chart_draw(struct canvas canvas, const struct chart *chart);

#endif
