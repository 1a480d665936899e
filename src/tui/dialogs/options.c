/* Every option of the view's command, from the option table, and a search among them. */
#include <string.h>

#include "tui/fields.h"
#include "tui/input.h"
#include "tui/ui.h"
#include "tui/widgets/box.h"

enum { WIDTH = 110, NAME_WIDTH = 17, VALUE_WIDTH = 13 };

static bool is_offered(const struct ui *ui, const struct option_row *row)
{
    return row->commands & ui->shown->view->options && strcmp(row->name, "--help") != 0 &&
           strcmp(row->name, "--version") != 0;
}

/* Whether each word of the search is in one of the two texts. */
static bool is_found(const struct dialog *dialog, const char *name, const char *help)
{
    char words[sizeof dialog->search], *rest = words;
    memcpy(words, dialog->search, sizeof words);
    for (const char *word; (word = strsep(&rest, " "));)
        if (!strcasestr(name, word) && !strcasestr(help, word))
            return false;
    return true;
}

static bool is_listed(const struct ui *ui, const struct option_row *row)
{
    return is_offered(ui, row) && is_found(&ui->dialog, row->name, row->help);
}

/* NULL past the last. */
static const struct option_row *row_at(const struct ui *ui, size_t place)
{
    for (const struct option_row *row = option_table; row < option_table + option_count; row++)
        if (is_listed(ui, row) && place-- == 0)
            return row;
    return NULL;
}

static size_t count_rows(const struct ui *ui)
{
    size_t count = 0;
    for (size_t i = 0; i < option_count; i++)
        count += is_listed(ui, &option_table[i]);
    return count;
}

static struct field field_for(const struct option_row *row)
{
    if (strcmp(row->name, workload_field.option) == 0)
        return workload_field;
    return (struct field){row->name, row->name, .option = row->name};
}

/* A heading goes above the first listed row that follows it in the table. */
static const char *heading_above(const struct ui *ui, const struct option_row *row)
{
    while (!row->heading && row > option_table && !is_listed(ui, row - 1))
        row--;
    return row->heading;
}

static int draw_row(struct canvas list, int y, const struct ui *ui, size_t place)
{
    const struct option_row *const row = row_at(ui, place);
    const struct field field = field_for(row);
    if (heading_above(ui, row))
        canvas_text(list, 0, y++, STYLE_TITLE | STYLE_BOLD, heading_above(ui, row));
    canvas_text(list, DIALOG_INDENT, y, dialog_row(list, y, place, &ui->dialog), row->name);
    const int x = DIALOG_INDENT + NAME_WIDTH;
    const int end = canvas_text(
        list, x, y, pane_option(ui->shown, row->name) ? STYLE_ACCENT | STYLE_BOLD : STYLE_TEXT,
        field_text(ui->shown, &field).text);
    canvas_text(list, int_max(end + 1, x + VALUE_WIDTH), y, STYLE_FAINT, row->help);
    return y + 1;
}

/* Under the list: why the last key failed, or else the chosen row's help if its row cuts it. */
static const char *footnote_of(const struct ui *ui, int width)
{
    const struct option_row *const row = row_at(ui, ui->dialog.row);
    const char *const help = row ? row->help : "";
    if (*ui->dialog.fault.message)
        return ui->dialog.fault.message;
    return DIALOG_INDENT + NAME_WIDTH + VALUE_WIDTH + canvas_text_width(help) > width ? help : "";
}

static void draw_search(struct canvas line, const struct dialog *dialog, size_t count)
{
    int x = canvas_text(line, 0, 0, STYLE_ACCENT, "Search › ");
    x = canvas_text(line, x, 0, STYLE_TEXT | STYLE_BOLD, dialog->search);
    if (dialog->is_typing)
        canvas_put(line, x, 0, STYLE_TEXT | STYLE_REVERSE, ' ');
    if (!*dialog->search)
        canvas_text(line, x + 2, 0, STYLE_FAINT, "type words from an option's name or help");
    else if (count == 0)
        canvas_text(line, x + 2, 0, STYLE_WARNING, "no option of this view has those words");
}

/* The box is as tall as all the options need, so that it holds still during a search. */
static struct canvas draw_box(struct canvas canvas, const struct ui *ui)
{
    int rows = 1;
    for (const struct option_row *row = option_table; row < option_table + option_count; row++)
        rows += is_offered(ui, row) + (row->heading != NULL);
    return dialog_box(
        canvas, WIDTH, int_min(rows, int_max(1, canvas.height - 4)),
        formatted("Options of %s", ui->shown->view->name).text,
        ui->dialog.is_typing
            ? "Up/Down choose · Enter sets · Delete puts the default back · Esc closes"
            : "/ searches · Enter sets · Backspace puts the default back · Esc closes");
}

static void draw(struct canvas canvas, struct ui *ui)
{
    const size_t count = count_rows(ui);
    int rows = 0, chosen = 0;
    for (size_t place = 0; place < count; place++) {
        rows += 1 + (heading_above(ui, row_at(ui, place)) != NULL);
        chosen = place == ui->dialog.row ? rows - 1 : chosen;
    }
    const struct canvas inside = draw_box(canvas, ui);
    const int top = ui->dialog.is_typing || *ui->dialog.search;
    const char *const footnote = footnote_of(ui, inside.width);
    const struct canvas list =
        canvas_rows(inside, top, inside.height - top - paragraph_height(footnote, inside.width));
    draw_search(canvas_rows(inside, 0, top), &ui->dialog, count);
    int y = -scroll_start(chosen, rows, int_min(rows, list.height));
    for (size_t place = 0; place < count; place++)
        y = draw_row(list, y, ui, place);
    paragraph_draw(inside, top + list.height,
                   *ui->dialog.fault.message ? STYLE_BAD | STYLE_BOLD : STYLE_ACCENT, footnote);
}

/* Chooses the option with the shortest name that has the words, or else the first. */
static void edit_search(struct ui *ui, int key)
{
    struct dialog *const dialog = &ui->dialog;
    prompt_edit_line(dialog->search, sizeof dialog->search, key);
    dialog->row = 0;
    size_t shortest = SIZE_MAX;
    const struct option_row *row;
    for (size_t place = 0; *dialog->search && (row = row_at(ui, place)); place++) {
        if (is_found(dialog, row->name, "") && strlen(row->name) < shortest) {
            shortest = strlen(row->name);
            dialog->row = place;
        }
    }
}

static void change(struct ui *ui, const struct option_row *row, int key)
{
    struct pane *const pane = ui->shown;
    const struct field field = field_for(row);
    const bool is_given = pane_option(pane, row->name);
    const bool changes = key == INPUT_ENTER || key == '=' || key == ' ';
    ui->dialog.is_typing &= !changes;
    if (is_given && (key == INPUT_BACKSPACE || key == INPUT_DELETE))
        ui_set_option(pane, row->name, NULL, &ui->dialog.fault);
    else if (changes && !row->argument)
        ui_set_option(pane, row->name, is_given ? NULL : "", &ui->dialog.fault);
    else if (changes)
        prompt_for_field(pane, &field, false);
}

static void press(struct ui *ui, int key)
{
    const struct option_row *const row = row_at(ui, ui->dialog.row);
    if (ui->dialog.is_typing && key != INPUT_ENTER && key != INPUT_DELETE)
        edit_search(ui, key);
    else if (key == '/')
        dialog_search_options(ui);
    else if (row)
        change(ui, row, key);
}

void dialog_search_options(struct ui *ui)
{
    dialog_open(ui, &options_dialog);
    ui->dialog.is_typing = true;
}

const struct dialog_kind options_dialog = {draw, press, count_rows};
