#ifndef TUI_STYLE_H
#define TUI_STYLE_H

#include <stddef.h>

enum { VARIANT_COLOURS = 8 };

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
    STYLE_VARIANT, /* the first of VARIANT_COLOURS */
    STYLE_ROLE_COUNT = STYLE_VARIANT + VARIANT_COLOURS
};

/* A style is a role, or-ed with any of the flags. */
enum { STYLE_ROLE_MASK = 0xff, STYLE_BOLD = 1 << 8, STYLE_REVERSE = 1 << 9 };

static inline unsigned style_of_variant(size_t row)
{
    return STYLE_VARIANT + (unsigned)(row % VARIANT_COLOURS);
}

#endif
