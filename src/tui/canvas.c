#include "tui/canvas.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tui/glyphs.h"

bool canvas_create(struct canvas *canvas, int width, int height, bool ascii, struct error *error)
{
    width = int_clamp(width, 1, CANVAS_MAX_SIDE);
    height = int_clamp(height, 1, CANVAS_MAX_SIDE);
    struct cell *const cells = calloc((size_t)width * (size_t)height, sizeof *cells);
    if (!cells)
        return FAIL(error, "no memory for a screen of %dx%d: raise `ulimit -v`", width, height);
    *canvas = (struct canvas){cells, width, width, height, ascii};
    return true;
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->cells);
    *canvas = (struct canvas){0};
}

struct canvas canvas_part(struct canvas canvas, struct rect rect)
{
    const int left = int_max(rect.x, 0), top = int_max(rect.y, 0);
    struct canvas part = canvas;
    part.width = int_min(rect.x + rect.width, canvas.width) - left;
    part.height = int_min(rect.y + rect.height, canvas.height) - top;
    if (part.width > 0 && part.height > 0)
        part.cells = canvas_at(canvas, left, top);
    else
        part.width = part.height = 0;
    return part;
}

struct canvas canvas_rows(struct canvas canvas, int y, int height)
{
    return canvas_part(canvas, (struct rect){0, y, canvas.width, height});
}

struct canvas canvas_columns(struct canvas canvas, int x, int width)
{
    return canvas_part(canvas, (struct rect){x, 0, width, canvas.height});
}

static bool holds(struct canvas canvas, int x, int y)
{
    return x >= 0 && x < canvas.width && y >= 0 && y < canvas.height;
}

void canvas_put(struct canvas canvas, int x, int y, unsigned style, uint32_t glyph)
{
    if (!holds(canvas, x, y))
        return;
    struct cell *const cell = canvas_at(canvas, x, y);
    cell->glyph = canvas.ascii ? glyph_to_ascii(glyph) : glyph;
    cell->style = style;
}

void canvas_repeat(struct canvas canvas, int x, int y, int count, unsigned style, uint32_t glyph)
{
    for (int i = 0; i < count; i++)
        canvas_put(canvas, x + i, y, style, glyph);
}

void canvas_clear(struct canvas canvas)
{
    for (int y = 0; y < canvas.height; y++)
        for (int x = 0; x < canvas.width; x++)
            *canvas_at(canvas, x, y) = (struct cell){.glyph = ' '};
}

void canvas_mark(struct canvas canvas, struct rect rect, enum hit_kind kind, size_t index)
{
    const struct canvas part = canvas_part(canvas, rect);
    for (int y = 0; y < part.height; y++)
        for (int x = 0; x < part.width; x++)
            canvas_at(part, x, y)->hit = (struct hit){kind, (uint32_t)index};
}

struct hit canvas_hit(struct canvas canvas, int x, int y)
{
    return holds(canvas, x, y) ? canvas_at(canvas, x, y)->hit : (struct hit){HIT_NOTHING, 0};
}

int canvas_text(struct canvas canvas, int x, int y, unsigned style, const char *text)
{
    for (; *text; x++) {
        const uint32_t glyph = glyph_next(&text);
        canvas_put(canvas, x, y, style, x == canvas.width - 1 && *text ? U'…' : glyph);
    }
    return x;
}

int canvas_print(struct canvas canvas, int x, int y, unsigned style, const char *format, ...)
{
    char text[CANVAS_MAX_SIDE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return canvas_text(canvas, x, y, style, text);
}

int canvas_text_right(struct canvas canvas, int end, int y, unsigned style, const char *text)
{
    const int x = int_max(0, end - canvas_text_width(text));
    canvas_text(canvas, x, y, style, text);
    return x;
}

int canvas_text_width(const char *text)
{
    int width = 0;
    for (; *text; width++)
        glyph_next(&text);
    return width;
}
