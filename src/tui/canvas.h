/* A grid of styled cells that panels draw on. It knows nothing of the terminal. */
#ifndef TUI_CANVAS_H
#define TUI_CANVAS_H

#include <stdint.h>

#include "base/error.h"
#include "report/style.h"
#include "tui/geometry.h"

/* Beyond this, a terminal's columns and rows stay blank. */
enum { CANVAS_MAX_SIDE = 1024 };

/* What a click on a cell is for. */
struct hit {
    enum hit_kind {
        HIT_NOTHING,
        HIT_KEY, /* the index is the key to press */
        HIT_FIELD,
        HIT_PANEL,
        HIT_DIALOG,
        HIT_ROW, /* this and later kinds go to the dialog, or else to the view */
        HIT_HEADING,
        HIT_CELL,
    } kind;
    uint32_t index;
};

struct cell {
    uint32_t glyph;
    unsigned style;
    struct hit hit;
};

/* A grid of cells, or a window on one. Whatever is drawn outside it is dropped. */
struct canvas {
    struct cell *cells;
    int stride, width, height;
    bool ascii; /* glyphs are replaced by ASCII */
};

bool canvas_create(struct canvas *canvas, int width, int height, bool ascii, struct error *error);
void canvas_free(struct canvas *canvas);

static inline struct rect canvas_rect(const struct canvas *canvas)
{
    return (struct rect){0, 0, canvas->width, canvas->height};
}

/* These share the cells, and are cut to what the canvas has. */
struct canvas canvas_part(const struct canvas *canvas, struct rect rect);
struct canvas canvas_rows(const struct canvas *canvas, int y, int height);
struct canvas canvas_columns(const struct canvas *canvas, int x, int width);

static inline struct cell *canvas_at(const struct canvas *canvas, int x, int y)
{
    return &canvas->cells[y * canvas->stride + x];
}

void canvas_put(const struct canvas *canvas, int x, int y, unsigned style, uint32_t glyph);
void canvas_repeat(const struct canvas *canvas, int x, int y, int count, unsigned style,
                   uint32_t glyph);
void canvas_clear(const struct canvas *canvas);

/* Sets what a click on these cells does. Drawing keeps it, and clearing removes it. */
void canvas_mark(const struct canvas *canvas, struct rect rect, enum hit_kind kind, size_t index);
struct hit canvas_hit(const struct canvas *canvas, int x, int y);

/* Text is UTF-8, and ends in an ellipsis where it is cut. These return the column after it. */
int canvas_text(const struct canvas *canvas, int x, int y, unsigned style, const char *text);
__attribute__((format(printf, 5, 6))) int canvas_print(const struct canvas *canvas, int x, int y,
                                                       unsigned style, const char *format, ...);

/* Ends the text just before column `end`, and returns its first column. */
int canvas_text_right(const struct canvas *canvas, int end, int y, unsigned style,
                      const char *text);

int canvas_text_width(const char *text);

#endif
