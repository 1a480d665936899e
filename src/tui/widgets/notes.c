#include "tui/widgets/notes.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "tui/widgets/box.h"
#include "tui/widgets/paragraph.h"

enum { LABEL_WIDTH = 11 };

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
    char text[256];
    text_format(text, sizeof text, "%s%s", subject, check_describe(check).text);
    notes_add(notes, "Budget", style_of_grade(check->grade), text);
}

static bool has_own_label(const struct notes *notes, size_t index, size_t first)
{
    return index == first || strcmp(notes->items[index].label, notes->items[index - 1].label) != 0;
}

static int height_of(const struct notes *notes, size_t first, int width, int gap)
{
    int height = 0;
    for (size_t i = first; i < notes->count; i++)
        height += paragraph_height(notes->items[i].text, width) +
                  (i > first && has_own_label(notes, i, first) ? gap : 0);
    return height;
}

void notes_draw(const struct canvas *canvas, const char *title, const char *note,
                const struct notes *notes, const size_t *scroll)
{
    const struct canvas inside = box_draw(canvas, title, note);
    if (notes->count == 0) {
        paragraph_placeholder(&inside, "nothing to say yet");
        return;
    }
    const size_t first = scroll ? size_min(*scroll, notes->count - 1) : 0;
    const int indent = *notes->items[0].label ? LABEL_WIDTH : 0, width = inside.width - indent;
    const int gap = height_of(notes, first, width, 1) <= inside.height;
    int y = 0;
    for (size_t i = first; i < notes->count && y < inside.height; i++) {
        const struct note *const item = &notes->items[i];
        const bool has_label = has_own_label(notes, i, first);
        y = paragraph_labelled(&inside, y + (has_label && i > first ? gap : 0), indent,
                               (struct styled){STYLE_ACCENT, has_label ? item->label : ""},
                               (struct styled){item->style, item->text});
    }
    if (first > 0 || height_of(notes, first, width, 0) > inside.height)
        box_footnote(canvas, STYLE_ACCENT, scroll ? "Up/Down scroll" : "f shows more");
}
