/* The styles of table cells and of text on the screen. */
#ifndef REPORT_STYLE_H
#define REPORT_STYLE_H

#include <stddef.h>

#include "machine/readings.h"
#include "report/budget.h"
#include "stats/paired.h"

enum { VARIANT_COLOURS = 8, HEAT_COLOURS = 5 };

/* What a cell is for. The theme gives each role its colour. */
enum style_role {
    STYLE_TEXT,
    STYLE_FAINT,
    STYLE_BORDER,
    STYLE_TITLE,
    STYLE_ACCENT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_VARIANT,                                /* the first of VARIANT_COLOURS */
    STYLE_HEAT = STYLE_VARIANT + VARIANT_COLOURS, /* the lowest of HEAT_COLOURS */
    STYLE_ROLE_COUNT = STYLE_HEAT + HEAT_COLOURS
};

/* A style is a role, or-ed with any of the flags. */
enum { STYLE_ROLE_MASK = 0xff, STYLE_BOLD = 1 << 8, STYLE_REVERSE = 1 << 9 };

static inline unsigned style_of_variant(size_t row)
{
    return STYLE_VARIANT + (unsigned)(row % VARIANT_COLOURS);
}

static inline unsigned style_of_verdict(enum verdict verdict)
{
    static const unsigned styles[] = {[VERDICT_INCONCLUSIVE] = STYLE_WARNING,
                                      [VERDICT_SAME] = STYLE_TEXT,
                                      [VERDICT_FASTER] = STYLE_GOOD,
                                      [VERDICT_SLOWER] = STYLE_BAD};
    return styles[verdict];
}

static inline unsigned style_of_grade(enum grade grade)
{
    static const unsigned styles[] = {[GRADE_NONE] = STYLE_TEXT,
                                      [GRADE_PASSED] = STYLE_GOOD,
                                      [GRADE_UNMEASURABLE] = STYLE_WARNING,
                                      [GRADE_FAILED] = STYLE_BAD};
    return styles[grade];
}

static inline unsigned style_of_band(enum temperature_band band)
{
    static const unsigned styles[] = {[BAND_UNKNOWN] = STYLE_TEXT,
                                      [BAND_NORMAL] = STYLE_GOOD,
                                      [BAND_WARM] = STYLE_WARNING,
                                      [BAND_HOT] = STYLE_BAD,
                                      [BAND_CRITICAL] = STYLE_BAD | STYLE_BOLD};
    return styles[band];
}

#endif
