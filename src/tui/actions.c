#include "tui/actions.h"

#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "tui/glyphs.h"
#include "tui/input.h"

static enum request change_fields(struct ui *ui, const struct fields *changed)
{
    const bool is_new_case =
        memcmp(changed->values, ui->fields.values, FIELD_CALLS * sizeof *changed->values) != 0;
    ui->fields = *changed;
    return is_new_case ? REQUEST_RUN : REQUEST_NOTHING;
}

static enum request move_focus(struct ui *ui, int key)
{
    const bool is_backward = key == INPUT_BACK_TAB || key == INPUT_LEFT || key == 'h';
    do
        ui->focus = (ui->focus + (is_backward ? FIELD_COUNT - 1 : 1)) % FIELD_COUNT;
    while (!ui_has_field(ui, ui->focus));
    return REQUEST_NOTHING;
}

static enum request step_value(struct ui *ui, int key)
{
    struct fields fields = ui->fields;
    fields_step(&fields, ui->focus, key == '+');
    return change_fields(ui, &fields);
}

static enum request ask_for_value(struct ui *ui, int key)
{
    ui->dialog = (struct dialog){.kind = DIALOG_VALUE};
    if (key >= '0' && key <= '9')
        ui->dialog.typed[0] = (char)key;
    return REQUEST_NOTHING;
}

static enum request select_row(struct ui *ui, int key)
{
    const size_t rows = ui->snapshot.result.row_count;
    ui->selected = (ui->selected + (key == INPUT_UP || key == 'k' ? rows - 1 : 1)) % rows;
    return REQUEST_NOTHING;
}

static enum request toggle_pause(struct ui *ui, int key)
{
    (void)key;
    if (ui->snapshot.result.phase == PHASE_DONE) {
        ui_notify(ui, false, "Measuring has ended: r runs the case again, and w keeps it running.");
        return REQUEST_NOTHING;
    }
    ui->paused = !ui->paused;
    return REQUEST_MODES;
}

static enum request toggle_watch(struct ui *ui, int key)
{
    (void)key;
    ui->watching = !ui->watching;
    return ui->watching && ui->snapshot.result.phase == PHASE_DONE ? REQUEST_RUN : REQUEST_MODES;
}

static enum request open_dialog(struct ui *ui, int key)
{
    ui->dialog = (struct dialog){.kind = key == 'e' ? DIALOG_EXPORT : DIALOG_HELP};
    return REQUEST_NOTHING;
}

const struct action actions[] = {
    {{'?'}, "?", "Show this help", {"?", "Help", 0}, .run = open_dialog},
    {{INPUT_TAB, INPUT_BACK_TAB, INPUT_LEFT, INPUT_RIGHT, 'h', 'l'},
     "Tab Left Right h l",
     "Choose a field",
     {"Tab", "Field", 1},
     .run = move_focus},
    {{'+', '-'}, "+ -", "Step the field's value", {"+/-", "Change", 1}, .run = step_value},
    {{'=', INPUT_ENTER, '0', '1', '2', '3', '4', '5', '6', '7', '8', '9'},
     "= Enter 0-9",
     "Type the field's value",
     {"=", "Type", 3},
     .run = ask_for_value},
    {{INPUT_UP, INPUT_DOWN, 'k', 'j'},
     "Up Down k j",
     "Select a variant",
     {"Up/Down", "Variant", 4},
     .run = select_row},
    {{' '}, "Space", "Pause, or go on", {"Space", "Pause", 2}, .run = toggle_pause},
    {{'r'}, "r", "Measure the case again", {"r", "Rerun", 2}, .request = REQUEST_RUN},
    {{'w'},
     "w",
     "Watch: keep measuring, and plot latency over time",
     {"w", "Watch", 2},
     .run = toggle_watch},
    {{'e'}, "e", "Export the table as CSV or JSON", {"e", "Export", 2}, .run = open_dialog},
    {{INPUT_ESCAPE}, "Esc", "Close a dialog or a notice", {0}, .request = REQUEST_NOTHING},
    {{INPUT_CTRL_L}, "Ctrl-L", "Repaint the screen", {0}, .request = REQUEST_REPAINT},
    {{'q'}, "q", "Quit", {"q", "Quit", 0}, .request = REQUEST_QUIT},
};
const size_t action_count = COUNT_OF(actions);

static enum request run_action(struct ui *ui, int key)
{
    for (const struct action *action = actions; action < actions + action_count; action++)
        for (size_t i = 0; i < COUNT_OF(action->keys) && action->keys[i]; i++)
            if (action->keys[i] == key)
                return action->run ? action->run(ui, key) : action->request;
    return REQUEST_NOTHING;
}

static void edit_line(char *text, size_t size, int key)
{
    size_t length = strlen(text);
    if (key == INPUT_CTRL_U) {
        length = 0;
    } else if (key == INPUT_BACKSPACE) {
        while (length > 0 && glyph_continues(text[--length]))
            continue;
    } else if (key >= ' ' && key <= 0xff && length + 1 < size) {
        text[length++] = (char)key;
    }
    text[length] = '\0';
}

static enum request press_in_value_dialog(struct ui *ui, int key)
{
    struct dialog *const dialog = &ui->dialog;
    if (key != INPUT_ENTER) {
        edit_line(dialog->typed, sizeof dialog->typed, key);
        return REQUEST_NOTHING;
    }
    struct fields fields = ui->fields;
    const char *const typed = text_trim(dialog->typed);
    if (*typed && !fields_parse(&fields, ui->focus, typed, &dialog->fault)) {
        dialog->typed[0] = '\0';
        return REQUEST_NOTHING;
    }
    dialog->kind = DIALOG_NONE;
    return change_fields(ui, &fields);
}

static enum request press_in_export_dialog(struct ui *ui, int key)
{
    if (key == INPUT_TAB || key == INPUT_BACK_TAB || key == INPUT_LEFT || key == INPUT_RIGHT)
        ui->dialog.format = (ui->dialog.format + 1) % EXPORT_FORMAT_COUNT;
    if (key == 'q')
        return REQUEST_QUIT;
    return key == INPUT_ENTER ? REQUEST_EXPORT : REQUEST_NOTHING;
}

enum request actions_press(struct ui *ui, int key)
{
    ui->notice.text[0] = '\0';
    const enum dialog_kind kind = ui->dialog.kind;
    if (kind == DIALOG_NONE || key == INPUT_CTRL_L)
        return run_action(ui, key);
    if (kind == DIALOG_HELP || key == INPUT_ESCAPE) {
        ui->dialog.kind = DIALOG_NONE;
        return key == 'q' ? REQUEST_QUIT : REQUEST_NOTHING;
    }
    return kind == DIALOG_VALUE ? press_in_value_dialog(ui, key) : press_in_export_dialog(ui, key);
}
