#include "tui/widgets/box.h"

static struct canvas within_margins(const struct canvas *canvas, int y, int height)
{
    return canvas_part(canvas,
                       (struct rect){BOX_MARGIN, y, canvas->width - 2 * BOX_MARGIN, height});
}

static void draw_edge(const struct canvas *canvas, int y, uint32_t left, uint32_t right)
{
    canvas_repeat(canvas, 0, y, canvas->width, STYLE_BORDER, U'─');
    canvas_put(canvas, 0, y, STYLE_BORDER, left);
    canvas_put(canvas, canvas->width - 1, y, STYLE_BORDER, right);
}

/* Text on an edge has a space on either side. Returns the column after it. */
static int draw_label(const struct canvas *edge, int x, unsigned style, const char *text)
{
    if (!*text)
        return x;
    canvas_put(edge, x, 0, style, ' ');
    x = canvas_text(edge, x + 1, 0, style, text);
    canvas_put(edge, x, 0, style, ' ');
    return x + 1;
}

struct canvas box_draw(const struct canvas *canvas, const char *title, const char *note)
{
    canvas_clear(canvas);
    for (int y = 1; y < canvas->height - 1; y++) {
        canvas_put(canvas, 0, y, STYLE_BORDER, U'│');
        canvas_put(canvas, canvas->width - 1, y, STYLE_BORDER, U'│');
    }
    draw_edge(canvas, canvas->height - 1, U'╰', U'╯');
    draw_edge(canvas, 0, U'╭', U'╮');

    const struct canvas edge = within_margins(canvas, 0, 1);
    const int title_end = draw_label(&edge, 0, STYLE_TITLE | STYLE_BOLD, title);
    const int note_x = edge.width - canvas_text_width(note) - 2;
    if (note_x > title_end)
        draw_label(&edge, note_x, STYLE_FAINT, note);
    return within_margins(canvas, 1, canvas->height - 2);
}

void box_footnote(const struct canvas *canvas, unsigned style, const char *text)
{
    const struct canvas edge = within_margins(canvas, canvas->height - 1, 1);
    draw_label(&edge, 0, style, text);
}

struct canvas box_inside_and_edge(const struct canvas *canvas)
{
    return within_margins(canvas, 1, canvas->height - 1);
}

struct canvas box_centre(const struct canvas *canvas, int width, int height)
{
    width = int_min(width, canvas->width);
    height = int_min(height, canvas->height);
    return canvas_part(canvas, (struct rect){(canvas->width - width) / 2,
                                             (canvas->height - height) / 2, width, height});
}
