/* Earlier cases: the lines that compare with them, and the dialog that pins them. */
#include "tui/input.h"
#include "tui/views/live/live.h"
#include "tui/widgets/box.h"

enum { WIDTH = 96, PIN_WIDTH = 4, TIME_WIDTH = 10 };

int live_pin_count(const struct pane *pane)
{
    int count = 0;
    for (int pin = 'A'; pin < 'A' + MAX_PINS; pin++)
        count += kept_cases_pinned(&live_of(pane)->kept_cases, pin) != NULL;
    return count;
}

void live_earlier(struct canvas canvas, const struct pane *pane)
{
    const struct live *const live = live_of(pane);
    const struct case_result *const result = &pane->snapshot.result;
    int y = 0;
    for (int pin = 'A'; pin < 'A' + MAX_PINS; pin++) {
        const struct kept_case *const kept = kept_cases_pinned(&live->kept_cases, pin);
        if (!kept)
            continue;
        const int x = canvas_print(canvas, 1, y, STYLE_BOLD, "Pin %c ", pin);
        canvas_text(canvas, x, y++, STYLE_TEXT,
                    kept_cases_compare(kept, result, live->selected).text);
    }
    const struct kept_case *const previous = kept_cases_previous_shape(&live->kept_cases, result);
    if (previous && y == 0)
        canvas_print(canvas, 1, 0, STYLE_TEXT, "Previous shape %s",
                     kept_cases_compare(previous, result, live->selected).text);
    canvas_mark(canvas, canvas_rect(canvas), HIT_KEY, 'B');
}

void live_toggle_pin(struct pane *pane, int key)
{
    (void)key;
    struct kept_cases *const kept_cases = &live_of(pane)->kept_cases;
    struct kept_case *kept = kept_cases_pin_of(kept_cases, &pane->snapshot.result);
    struct error error;
    if (!kept)
        kept = kept_cases_add(kept_cases, &pane->snapshot);
    if (!kept)
        ui_notify(pane->ui, "There are too few samples to pin.");
    else if (!kept_cases_toggle_pin(kept_cases, kept, &error))
        ui_refuse(pane->ui, &error);
}

static size_t count_kept(const struct ui *ui)
{
    return live_of(ui->shown)->kept_cases.count;
}

static void draw_kept(struct canvas inside, int y, const struct ui *ui, size_t place)
{
    const struct live *const live = live_of(ui->shown);
    const struct kept_case *const kept = live->kept_cases.newest_first[place];
    const char *const name = ui->shown->snapshot.result.variants[live->selected].variant.name;
    const struct kept_variant *const variant = kept_cases_variant(kept, name);
    canvas_print(inside, DIALOG_INDENT, y, kept->pin ? STYLE_ACCENT | STYLE_BOLD : STYLE_FAINT,
                 "[%c]", kept->pin ? kept->pin : ' ');
    canvas_text(inside, DIALOG_INDENT + PIN_WIDTH, y, dialog_row(inside, y, place, &ui->dialog),
                case_title(kept->workload, &kept->problem).text);
    if (variant) {
        canvas_text_right(inside, inside.width, y, STYLE_TEXT,
                          units_duration(variant->ns.median).text);
        canvas_text_right(inside, inside.width - TIME_WIDTH + 1, y, STYLE_FAINT, name);
    }
}

static void draw_list(struct canvas canvas, struct ui *ui)
{
    const char *const fault = ui->dialog.fault.message;
    const int count = (int)count_kept(ui);
    const int fault_rows = paragraph_height(fault, dialog_inner_width(canvas, WIDTH));
    const struct canvas inside =
        dialog_box(canvas, WIDTH, count + fault_rows, "Kept cases, newest first",
                   "Enter pins or unpins · Esc closes");
    const int room = int_max(0, inside.height - fault_rows);
    const int first = scroll_start((int)ui->dialog.row, count, room);
    for (int y = 0; y < room; y++)
        draw_kept(inside, y, ui, (size_t)first + (size_t)y);
    paragraph_draw(inside, room, STYLE_BAD | STYLE_BOLD, fault);
}

static void press(struct ui *ui, int key)
{
    const struct kept_cases *const kept_cases = &live_of(ui->shown)->kept_cases;
    if (key == INPUT_ENTER || key == ' ' || key == 'b')
        kept_cases_toggle_pin(kept_cases, kept_cases->newest_first[ui->dialog.row],
                              &ui->dialog.fault);
}

void live_list_kept(struct pane *pane, int key)
{
    (void)key;
    static const struct dialog_kind dialog = {draw_list, press, count_kept};
    if (count_kept(pane->ui) > 0)
        dialog_open(pane->ui, &dialog);
    else
        ui_notify(pane->ui, "No case is kept yet: one is kept when you move on to another.");
}
