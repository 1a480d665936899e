#include "tui/widgets/answer.h"

#include "tui/widgets/box.h"

enum { USUAL_LENGTH = 150 };

int answer_height(const struct answer *answer, int width)
{
    const int room = int_max(1, width - 2);
    return int_max(paragraph_height(answer->text, room), (USUAL_LENGTH + room - 1) / room);
}

static int count_glyphs(const char *text)
{
    int count = canvas_text_width(text);
    for (; *text; text++)
        count -= *text == ' ';
    return count;
}

void answer_draw(struct canvas canvas, const struct answer *answer, const char *hint)
{
    static const unsigned styles[] = {[TRUST_NOT_YET] = STYLE_ACCENT,
                                      [TRUST_SETTLED] = STYLE_GOOD,
                                      [TRUST_DOUBTFUL] = STYLE_WARNING,
                                      [TRUST_FAILED] = STYLE_BAD};
    const struct canvas inside = canvas_columns(canvas, 1, canvas.width - 2);
    paragraph_draw(inside, 0, STYLE_BOLD, answer->text);

    /* Wrapping moves the spaces, so the other glyphs are counted. */
    int plain = count_glyphs(answer->text) - count_glyphs(answer->text + answer->trust_from);
    int end = 0;
    for (int i = 0; i < inside.width * inside.height; i++) {
        struct cell *const cell = canvas_at(inside, i % inside.width, i / inside.width);
        end = cell->glyph == ' ' ? end : i + 1;
        if (cell->glyph != ' ' && plain-- <= 0)
            cell->style = styles[answer->trust] | STYLE_BOLD;
    }
    if (end + 2 + canvas_text_width(hint) <= inside.width * inside.height)
        canvas_text_right(inside, inside.width, inside.height - 1, STYLE_FAINT, hint);
}
