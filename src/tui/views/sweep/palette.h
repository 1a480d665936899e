/* What the map's tiles show, and the legend that explains them. */
#ifndef TUI_VIEWS_SWEEP_PALETTE_H
#define TUI_VIEWS_SWEEP_PALETTE_H

#include "tui/views/sweep/sweep.h"

enum { TILE_TEXT_WIDTH = 7 }; /* the least that holds a figure */
enum { LIMIT_LINE_STYLE = STYLE_BAD | STYLE_BOLD };

/* What the tiles and the legend need to know about all the cases on the map. */
struct palette {
    const struct pane *pane;
    struct figure_basis basis;
    char letters[MAX_SWEEP_NAMES];
    bool has_won[MAX_SWEEP_NAMES], has_best_kind[BEST_COUNT];
    bool has_noise, has_near, has_failure, has_disturbance;
    bool has_cheap, has_costly;
    bool has_line; /* between the two, as drawn: the map sets it before it asks for the legend */
    double least, most; /* of a metric's finite values, or NaN */
};

struct tile {
    struct quantity wide, text; /* the first where there is room */
    uint32_t glyph;             /* where there is none for either */
    uint32_t shade;             /* of a figure on the scale, for reading without colour; or 0 */
    unsigned style;             /* reversed for a case that has a figure */
};

/* Add each case of the map before asking for a tile or the legend. */
struct palette palette_open(const struct pane *pane);
void palette_add(struct palette *palette, size_t index);
struct tile palette_tile(const struct palette *palette, size_t index);

/* One row or two. With `has_text`, the tiles show their figures and not only their glyphs. */
void palette_legend(struct canvas canvas, const struct palette *palette, bool has_text);

#endif
