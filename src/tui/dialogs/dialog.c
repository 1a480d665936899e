#include "tui/dialogs/dialog.h"

#include <limits.h>

#include "base/sizes.h"
#include "tui/input.h"
#include "tui/ui.h"
#include "tui/widgets/box.h"

void dialog_open(struct ui *ui, const struct dialog_kind *kind)
{
    ui->dialog = (struct dialog){.kind = kind};
    if (kind == &log_dialog)
        ui->log.read = ui->log.added;
}

static bool is_list_key(int key)
{
    return input_move(key, 1, 3) != 1;
}

void dialog_press(struct ui *ui, int key)
{
    struct dialog *const dialog = &ui->dialog;
    const struct dialog_kind *const kind = dialog->kind;
    dialog->fault.message[0] = '\0';
    const bool is_text = dialog->is_typing && key >= ' ' && key <= 0xff;
    ui->wants_to_quit = key == 'q' && !is_text;
    if (is_list_key(key) && !is_text)
        dialog->row = input_move(key, dialog->row, kind->count ? kind->count(ui) : INT_MAX);
    else if (key == INPUT_ESCAPE || !kind->press)
        dialog->kind = NULL;
    else
        kind->press(ui, key);
}

void dialog_click(struct ui *ui, size_t row)
{
    if (row == ui->dialog.row)
        dialog_press(ui, INPUT_ENTER);
    else
        ui->dialog.row = row;
}

bool dialog_frees_mouse(const struct ui *ui)
{
    return ui->dialog.kind == &command_dialog;
}

/* A blank margin separates the box from the panels. */
struct canvas dialog_box(struct canvas canvas, int width, int rows, const char *title,
                         const char *keys)
{
    const struct canvas rim = box_centre(canvas, width + 2, rows + 2);
    const struct canvas box = box_centre(rim, width, rim.height);
    canvas_mark(canvas, canvas_rect(canvas), HIT_NOTHING, 0);
    canvas_clear(rim);
    const struct canvas inside = box_draw(box, title, "");
    box_footnote(box, STYLE_ACCENT, keys);
    canvas_mark(box, canvas_rect(box), HIT_DIALOG, 0);
    return inside;
}

int dialog_inner_width(struct canvas canvas, int width)
{
    return int_min(width, canvas.width) - 2 * BOX_MARGIN;
}

int dialog_clamp_scroll(struct dialog *dialog, int rows, int room)
{
    dialog->row = size_min(dialog->row, (size_t)int_max(0, rows - room));
    return (int)dialog->row;
}

const char *dialog_reading_keys(int rows, int room)
{
    return rows > room ? "Up/Down scroll · Esc closes" : "Esc closes";
}

unsigned dialog_row(struct canvas inside, int y, size_t row, const struct dialog *dialog)
{
    canvas_mark(inside, (struct rect){0, y, inside.width, 1}, HIT_ROW, row);
    if (row != dialog->row)
        return STYLE_TEXT;
    canvas_put(inside, 0, y, STYLE_ACCENT | STYLE_BOLD, U'▸');
    return STYLE_ACCENT | STYLE_BOLD | STYLE_REVERSE;
}
