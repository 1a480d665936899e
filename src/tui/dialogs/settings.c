/* Shows what would be saved as the settings, and saves it. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "tui/input.h"
#include "tui/theme/theme.h"
#include "tui/ui.h"
#include "tui/widgets/box.h"

enum { WIDTH = 76, MOST_PATHS = 8 };
enum { SAVE_THEME, SAVE_ALL, SAVE_KINDS };

struct proposal {
    struct option_line line;
    size_t path_count;
    struct path paths[MOST_PATHS];
};

/* A link stays a link: the target of a virtual environment's Python has none of its packages. */
static bool resolve(struct path typed, struct path *real)
{
    struct stat status;
    if (lstat(typed.text, &status) != 0 || !S_ISLNK(status.st_mode))
        return realpath(typed.text, real->text);
    char *const name = basename(typed.text);
    struct path folder;
    text_format(folder.text, sizeof folder.text, "%.*s.", (int)(name - typed.text), typed.text);
    if (!realpath(folder.text, real->text))
        return false;
    text_append(real->text, sizeof real->text, "/%s", name);
    return true;
}

/* Makes paths absolute, and leaves what is no file (a preset). False if the result is too long. */
static bool make_absolute(const char *text, bool is_list, struct path *absolute)
{
    absolute->text[0] = '\0';
    for (bool is_last = false; !is_last; text++) {
        const size_t length = is_list ? plugin_path_length(text) : strlen(text);
        struct path typed, real;
        text_format(typed.text, sizeof typed.text, "%.*s", (int)length, text);
        text += length;
        is_last = !*text;
        text_append(absolute->text, sizeof absolute->text, "%s%s",
                    *typed.text != '/' && resolve(typed, &real) ? real.text : typed.text,
                    is_last ? "" : ",");
    }
    return strlen(absolute->text) + 1 < sizeof absolute->text;
}

/* The program may next be started in another folder. */
static void make_paths_absolute(struct proposal *proposal)
{
    for (size_t i = 0; i < option_count && proposal->path_count < MOST_PATHS; i++) {
        const char **const text = &proposal->line.given[i];
        const bool is_theme = *text && strcmp(option_table[i].name, "--theme") == 0;
        const bool is_path = is_theme ? theme_is_path(*text) : option_takes_path(&option_table[i]);
        struct path *const absolute = &proposal->paths[proposal->path_count];
        if (*text && is_path && make_absolute(*text, option_table[i].repeats, absolute)) {
            *text = absolute->text;
            proposal->path_count++;
        }
    }
}

/* Takes those of the view's options that were set and are in force. */
static void propose(const struct ui *ui, size_t kind, struct proposal *proposal)
{
    const struct pane *const pane = ui_leading_pane(ui);
    const struct option_line in_force = pane->form.options.words.line;
    struct option_line *const line = &proposal->line;
    *line = (struct option_line){{0}};
    proposal->path_count = 0;
    for (size_t i = 0; i < option_count && kind == SAVE_ALL; i++) {
        const struct option_row *const row = &option_table[i];
        if (settings_may_hold(row) && (in_force.given[i] || option_is_common(row->name)))
            line->given[i] = pane_option(pane, row->name);
    }
    line_set(line, "--no-mouse", kind == SAVE_ALL && ui->options->no_mouse ? "" : NULL);
    line_set(line, "--theme",
             *ui->preferences.choice.text ? ui->preferences.choice.text : "default");
    make_paths_absolute(proposal);
}

static const char *path_of(const struct ui *ui)
{
    return ui->preferences.startup ? ui->preferences.startup->path.text : "";
}

static size_t count_kinds(const struct ui *ui)
{
    (void)ui;
    return SAVE_KINDS;
}

static void draw(struct canvas canvas, struct ui *ui)
{
    struct proposal proposal;
    propose(ui, ui->dialog.row, &proposal);
    char words[1024] = "";
    line_describe(&proposal.line, FOR_UI, words, sizeof words);
    const bool has_failed = *ui->dialog.fault.message;
    const struct formatted remark =
        has_failed
            ? formatted("%s", ui->dialog.fault.message)
            : formatted("The screen will start with these, and commands ignore them. File: %.900s",
                        *path_of(ui) ? path_of(ui) : "none");
    const struct formatted all =
        formatted("the theme and the options of %s", ui_leading_pane(ui)->view->name);

    const int width = dialog_inner_width(canvas, WIDTH);
    const struct canvas inside = dialog_box(
        canvas, WIDTH,
        SAVE_KINDS + 2 + paragraph_height(words, width) + paragraph_height(remark.text, width),
        "Save as settings", "Up/Down choose · Enter saves · Esc cancels");
    for (int y = 0; y < SAVE_KINDS; y++)
        canvas_text(inside, DIALOG_INDENT, y, dialog_row(inside, y, (size_t)y, &ui->dialog),
                    y == SAVE_THEME ? "the theme" : all.text);
    const int y = paragraph_draw(inside, SAVE_KINDS + 1, STYLE_ACCENT, words);
    paragraph_draw(inside, y + 1, has_failed ? STYLE_BAD | STYLE_BOLD : STYLE_FAINT, remark.text);
}

static void press(struct ui *ui, int key)
{
    struct dialog *const dialog = &ui->dialog;
    if (key != INPUT_ENTER)
        return;
    struct proposal proposal;
    propose(ui, dialog->row, &proposal);
    if (!*path_of(ui)) {
        error_format(&dialog->fault,
                     "there is no home folder to save in: set HOME or XDG_CONFIG_HOME");
    } else if (settings_write(
                   path_of(ui), &proposal.line, dialog->row == SAVE_THEME ? "--theme" : NULL,
                   &ui->preferences.startup->settings.rejected, ui_listener(ui), &dialog->fault)) {
        dialog->kind = NULL;
        ui_notify(ui, "Saved the settings in %.400s", path_of(ui));
    }
}

void preferences_offer_to_save(struct pane *pane, int key)
{
    static const struct dialog_kind settings_dialog = {draw, press, count_kinds};
    (void)key;
    dialog_open(pane->ui, &settings_dialog);
}
