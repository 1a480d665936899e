#include <string.h>

#include "tui/glyphs.h"
#include "tui/widgets/box.h"

static struct canvas within_margins(struct canvas canvas, int y, int height)
{
    return canvas_part(canvas, (struct rect){BOX_MARGIN, y, canvas.width - 2 * BOX_MARGIN, height});
}

static void draw_edge(struct canvas canvas, int y, uint32_t left, uint32_t right)
{
    canvas_repeat(canvas, 0, y, canvas.width, STYLE_BORDER, U'─');
    canvas_put(canvas, 0, y, STYLE_BORDER, left);
    canvas_put(canvas, canvas.width - 1, y, STYLE_BORDER, right);
}

/* Text on an edge has a space on either side. Returns the column after it. */
static int draw_label(struct canvas edge, int x, unsigned style, const char *text)
{
    if (!*text)
        return x;
    canvas_put(edge, x, 0, style, ' ');
    x = canvas_text(edge, x + 1, 0, style, text);
    canvas_put(edge, x, 0, style, ' ');
    return x + 1;
}

struct canvas box_draw(struct canvas canvas, const char *title, const char *note)
{
    canvas_clear(canvas);
    for (int y = 1; y < canvas.height - 1; y++) {
        canvas_put(canvas, 0, y, STYLE_BORDER, U'│');
        canvas_put(canvas, canvas.width - 1, y, STYLE_BORDER, U'│');
    }
    draw_edge(canvas, canvas.height - 1, U'╰', U'╯');
    draw_edge(canvas, 0, U'╭', U'╮');

    const struct canvas edge = within_margins(canvas, 0, 1);
    const int title_end = draw_label(edge, 0, STYLE_TITLE | STYLE_BOLD, title);
    const int note_x = edge.width - canvas_text_width(note) - 2;
    if (note_x > title_end)
        draw_label(edge, note_x, STYLE_FAINT, note);
    return within_margins(canvas, 1, canvas.height - 2);
}

void box_placeholder(struct canvas canvas, const char *title, const char *text)
{
    paragraph_placeholder(box_draw(canvas, title, ""), text);
}

struct canvas box_bottom_edge(struct canvas canvas, int x)
{
    return canvas_columns(within_margins(canvas, canvas.height - 1, 1), x, canvas.width);
}

void box_footnote(struct canvas canvas, unsigned style, const char *text)
{
    draw_label(box_bottom_edge(canvas, 0), 0, style, text);
}

struct canvas box_inside_and_edge(struct canvas canvas)
{
    return within_margins(canvas, 1, canvas.height - 1);
}

struct canvas box_centre(struct canvas canvas, int width, int height)
{
    width = int_min(width, canvas.width);
    height = int_min(height, canvas.height);
    return canvas_part(canvas, (struct rect){(canvas.width - width) / 2,
                                             (canvas.height - height) / 2, width, height});
}

/* Breaks at a space, or within a word that is longer than a line. */
static const char *line_end(const char *text, int width)
{
    const char *space = NULL;
    for (int x = 0; *text && x < int_max(width, 1); x++) {
        glyph_next(&text);
        if (*text == ' ')
            space = text;
    }
    return *text && space ? space : text;
}

int paragraph_draw(struct canvas canvas, int y, unsigned style, const char *text)
{
    for (; *text; y++) {
        if (y >= canvas.height - 1) {
            canvas_text(canvas, 0, y, style, text);
            return y + 1;
        }
        const char *const end = line_end(text, canvas.width);
        canvas_print(canvas, 0, y, style, "%.*s", (int)(end - text), text);
        text = end + strspn(end, " ");
    }
    return y;
}

int paragraph_height(const char *text, int width)
{
    int height = 0;
    for (; *text; height++) {
        text = line_end(text, width);
        text += strspn(text, " ");
    }
    return height;
}

void paragraph_placeholder(struct canvas canvas, const char *text)
{
    const int x = int_max(0, (canvas.width - canvas_text_width(text)) / 2);
    const struct canvas part = canvas_columns(canvas, x, canvas.width);
    const int y = int_max(0, (part.height - paragraph_height(text, part.width)) / 2);
    paragraph_draw(part, y, STYLE_FAINT, text);
}
