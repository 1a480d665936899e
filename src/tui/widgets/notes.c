#include "tui/widgets/notes.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "tui/format.h"
#include "tui/widgets/box.h"

void notes_add(struct notes *notes, const char *label, unsigned style, const char *text)
{
    if (!*text || notes->count == MAX_NOTES)
        return;
    struct note *const note = &notes->items[notes->count++];
    *note = (struct note){label, .style = style};
    text_copy(note->text, sizeof note->text, text);
}

void notes_add_check(struct notes *notes, const char *subject, const struct check *check)
{
    notes_add(notes, "Budget", style_of_grade(check->grade),
              formatted("%s%s", subject, check_describe(check).text).text);
}

static bool has_own_label(const struct notes *notes, size_t index, size_t first)
{
    return index == first || strcmp(notes->items[index].label, notes->items[index - 1].label) != 0;
}

static int height_of(const struct notes *notes, size_t first, int width, int gap)
{
    int height = 0;
    for (size_t i = first; i < notes->count; i++)
        height += paragraph_height(notes->items[i].text,
                                   width - (*notes->items[i].label ? notes->indent : 0)) +
                  (i > first && has_own_label(notes, i, first) ? gap : 0);
    return height;
}

int notes_height(const struct notes *notes, int box_width)
{
    return height_of(notes, 0, box_width - 2 * BOX_MARGIN, 0);
}

struct rect notes_take_top(struct rect *room, int rows, int least_below)
{
    enum { NARROW_WIDTH = 100 };
    const int least_rows = room->width < NARROW_WIDTH ? 3 : 2;
    const int height = int_min(int_max(rows, least_rows) + BOX_EDGES, room->height - least_below);
    return rect_take_top(room, height > BOX_EDGES ? height : 0);
}

bool notes_write(struct canvas inside, const struct notes *notes, size_t first)
{
    const int gap = height_of(notes, first, inside.width, 1) <= inside.height;
    int y = 0;
    for (size_t i = first; i < notes->count && y < inside.height; i++) {
        const struct note *const item = &notes->items[i];
        if (has_own_label(notes, i, first)) {
            y += i > first ? gap : 0;
            canvas_text(inside, 0, y, STYLE_ACCENT, item->label);
        }
        const int spared = notes->is_terse ? (int)(notes->count - 1 - i) : 0;
        const struct rect place = {*item->label ? notes->indent : 0, y, inside.width,
                                   int_max(1, inside.height - y - spared)};
        y += paragraph_draw(canvas_part(inside, place), 0, item->style, item->text);
    }
    return first == 0 && height_of(notes, 0, inside.width, 0) <= inside.height;
}

void notes_draw(struct canvas canvas, const struct notes *notes, const size_t *scroll)
{
    const struct canvas inside = box_draw(canvas, notes->title, notes->remark);
    if (notes->count == 0)
        paragraph_placeholder(inside, "nothing to say yet");
    else if (!notes_write(inside, notes, scroll ? size_min(*scroll, notes->count - 1) : 0))
        box_footnote(canvas, STYLE_ACCENT, scroll ? "Up/Down scroll" : "f shows more");
}
