/* A grid of styled cells that panels draw on. It knows nothing of the terminal. */
#ifndef TUI_CANVAS_H
#define TUI_CANVAS_H

#include <stdint.h>

#include "base/error.h"
#include "base/sizes.h"
#include "report/style.h"

/* In cells, from the top left. */
struct rect {
    int x, y, width, height;
};

static inline bool rect_is_empty(struct rect rect)
{
    return rect.width <= 0 || rect.height <= 0;
}

/* These cut a part off `from`, or as much of it as there is. */
static inline struct rect rect_take_top(struct rect *from, int height)
{
    height = int_clamp(height, 0, from->height);
    const struct rect taken = {from->x, from->y, from->width, height};
    from->y += height;
    from->height -= height;
    return taken;
}

static inline struct rect rect_take_bottom(struct rect *from, int height)
{
    height = int_clamp(height, 0, from->height);
    from->height -= height;
    return (struct rect){from->x, from->y + from->height, from->width, height};
}

static inline struct rect rect_take_right(struct rect *from, int width)
{
    width = int_clamp(width, 0, from->width);
    from->width -= width;
    return (struct rect){from->x + from->width, from->y, width, from->height};
}

/* Takes all the rows that are wanted from `spare`, or else none. Returns how many it took. */
static inline int take_rows(int *spare, int wanted)
{
    const int taken = wanted <= *spare ? wanted : 0;
    *spare -= taken;
    return taken;
}

/* The first item to show, so that the selected one is among the `room` that fit. */
static inline int scroll_start(int selected, int count, int room)
{
    return int_clamp(selected - room / 2, 0, count - room);
}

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

/* A window on a grid of cells, passed by value. Whatever is drawn outside it is dropped. */
struct canvas {
    struct cell *cells;
    int stride, width, height;
    bool ascii; /* glyphs are replaced by ASCII */
};

bool canvas_create(struct canvas *canvas, int width, int height, bool ascii, struct error *error);
void canvas_free(struct canvas *canvas);

static inline struct rect canvas_rect(struct canvas canvas)
{
    return (struct rect){0, 0, canvas.width, canvas.height};
}

/* These share the cells, and are cut to what the canvas has. */
struct canvas canvas_part(struct canvas canvas, struct rect rect);
struct canvas canvas_rows(struct canvas canvas, int y, int height);
struct canvas canvas_columns(struct canvas canvas, int x, int width);

static inline struct cell *canvas_at(struct canvas canvas, int x, int y)
{
    return &canvas.cells[y * canvas.stride + x];
}

void canvas_put(struct canvas canvas, int x, int y, unsigned style, uint32_t glyph);
void canvas_repeat(struct canvas canvas, int x, int y, int count, unsigned style, uint32_t glyph);
void canvas_clear(struct canvas canvas);

/* Sets what a click on these cells does. Drawing keeps it, and clearing removes it. */
void canvas_mark(struct canvas canvas, struct rect rect, enum hit_kind kind, size_t index);
struct hit canvas_hit(struct canvas canvas, int x, int y);

/* Text is UTF-8, and ends in an ellipsis where it is cut. These return the column after it. */
int canvas_text(struct canvas canvas, int x, int y, unsigned style, const char *text);
__attribute__((format(printf, 5, 6))) int canvas_print(struct canvas canvas, int x, int y,
                                                       unsigned style, const char *format, ...);

/* Ends the text just before column `end`, and returns its first column. */
int canvas_text_right(struct canvas canvas, int end, int y, unsigned style, const char *text);

int canvas_text_width(const char *text);

#endif
