#include "tui/frame/frame.h"

#include "base/sizes.h"

/* From the narrowest, in which a self-explanatory value has no label, to the widest. */
enum spacing { SPACING_BARE, SPACING_TIGHT, SPACING_LOOSE, SPACING_FULL_NAMES };

struct row {
    int count, focus; /* the focus is -1 if it is in the other row */
    struct item {
        const struct field *field;
        size_t place; /* among all that are shown */
        struct quantity value;
        bool is_word; /* a named choice such as "bf16" explains itself; "all 10" does not */
    } items[MAX_FIELDS];
};

static const char *label_of(const struct item *item, enum spacing spacing)
{
    if (spacing == SPACING_BARE && item->is_word)
        return "";
    return spacing == SPACING_FULL_NAMES ? item->field->full_name : item->field->name;
}

/* With its brackets and the gap after it. */
static int item_width(const struct item *item, enum spacing spacing)
{
    const int label = canvas_text_width(label_of(item, spacing));
    return label + canvas_text_width(item->value.text) + 2 + (label > 0) +
           (spacing >= SPACING_LOOSE ? 2 : 0);
}

static int row_width(const struct row *row, int first, int last, enum spacing spacing)
{
    int width = 0;
    for (int i = first; i <= last; i++)
        width += item_width(&row->items[i], spacing);
    return width;
}

static void draw_item(struct canvas canvas, int x, const struct item *item, enum spacing spacing,
                      bool has_focus)
{
    const char *const label = label_of(item, spacing);
    canvas_mark(canvas, (struct rect){x, 0, item_width(item, spacing) - 1, 1}, HIT_FIELD,
                item->place);
    x = canvas_text(canvas, x, 0, STYLE_TEXT, label) + (spacing >= SPACING_LOOSE);
    x -= !*label; /* without a label, the bracket takes the gap */
    if (has_focus)
        canvas_print(canvas, x, 0, STYLE_ACCENT | STYLE_REVERSE | STYLE_BOLD, "[%s]",
                     item->value.text);
    else
        canvas_text(canvas, x + 1, 0, STYLE_ACCENT | STYLE_BOLD, item->value.text);
}

/* A row that is still too long scrolls, by whole fields, to keep the focus in sight. */
static void draw_row(struct canvas canvas, const struct row *row)
{
    enum spacing spacing = SPACING_FULL_NAMES;
    while (spacing > SPACING_BARE && row_width(row, 0, row->count - 1, spacing) > canvas.width)
        spacing--;
    int first = 0;
    while (first < row->focus && row_width(row, first, row->focus, spacing) > canvas.width)
        first++;
    if (first > 0)
        canvas_put(canvas, 0, 0, STYLE_FAINT, U'‹');
    for (int i = first, x = 1; i < row->count; i++) {
        const int width = item_width(&row->items[i], spacing);
        if (i > row->focus && x + width - 1 > canvas.width) {
            canvas_put(canvas, int_min(x, canvas.width - 1), 0, STYLE_FAINT, U'›');
            return;
        }
        draw_item(canvas, x, &row->items[i], spacing, i == row->focus);
        x += width;
    }
}

int frame_fields(struct canvas canvas, const struct pane *pane)
{
    const struct field_list list = fields_shown(pane);
    struct row rows[] = {{.focus = -1}, {.focus = -1}};
    for (size_t i = 0; i < list.count; i++) {
        const struct field *const field = list.fields[i];
        struct row *const row = &rows[!field->option];
        if (field == pane->focus)
            row->focus = row->count;
        const struct choices choices = field_choices(pane, field);
        row->items[row->count++] =
            (struct item){field, i, field_text(pane, field), choices.current < choices.count};
    }
    int y = 0;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        draw_row(canvas_rows(canvas, y, 1), &rows[i]);
        y += rows[i].count > 0;
    }
    return y;
}
