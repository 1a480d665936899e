/* How the map's cases look, and the legend that explains it. */
#ifndef TUI_VIEWS_SWEEP_TILES_H
#define TUI_VIEWS_SWEEP_TILES_H

#include "tui/views/sweep/sweep.h"
#include "tui/widgets/scale.h"

enum { TILE_TEXT_WIDTH = 7 }; /* the least that holds a figure */

/* What the tiles and the legend need to know about all the cases on the map. */
struct palette {
    const struct pane *pane;
    char letters[MAX_SWEEP_NAMES];
    bool has_won[MAX_SWEEP_NAMES], has_best_kind[BEST_COUNT];
    bool has_noise, has_failure, has_disturbance;
    double least, most; /* of a metric's finite values, or NaN */
};

struct tile {
    struct quantity wide, text; /* the first where there is room */
    uint32_t glyph;             /* where there is none for either */
    bool is_shade;
    unsigned style; /* reversed for a case that has a figure */
};

struct palette palette_open(const struct pane *pane);
void palette_add(struct palette *palette, size_t index);
struct tile palette_tile(const struct palette *palette, size_t index);

/* One row. With `has_text`, the tiles show their figures and not only their glyphs. */
void palette_legend(const struct canvas *canvas, const struct palette *palette, bool has_text);

#endif
