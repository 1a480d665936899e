#include "tui/widgets/paragraph.h"

#include <string.h>

#include "tui/glyphs.h"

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

int paragraph_draw(const struct canvas *canvas, int y, unsigned style, const char *text)
{
    for (; *text; y++) {
        if (y >= canvas->height - 1) {
            canvas_text(canvas, 0, y, style, text);
            return y + 1;
        }
        const char *const end = line_end(text, canvas->width);
        canvas_print(canvas, 0, y, style, "%.*s", (int)(end - text), text);
        text = end + strspn(end, " ");
    }
    return y;
}

int paragraph_labelled(const struct canvas *canvas, int y, int indent, struct styled label,
                       struct styled text)
{
    const struct canvas rest = canvas_columns(canvas, indent, canvas->width);
    canvas_text(canvas, 0, y, label.style, label.text);
    return paragraph_draw(&rest, y, text.style, text.text);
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

void paragraph_placeholder(const struct canvas *canvas, const char *text)
{
    const int x = int_max(0, (canvas->width - canvas_text_width(text)) / 2);
    const struct canvas part = canvas_columns(canvas, x, canvas->width);
    const int y = int_max(0, (part.height - paragraph_height(text, part.width)) / 2);
    paragraph_draw(&part, y, STYLE_FAINT, text);
}
