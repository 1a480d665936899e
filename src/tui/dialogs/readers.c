/* The dialogs that only have text to read. */
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "tui/actions.h"
#include "tui/glyphs.h"
#include "tui/widgets/box.h"
#include "tui/widgets/paragraph.h"

enum { HELP_WIDTH = 78, LOG_WIDTH = 100, KEYS_WIDTH = 16, TIME_WIDTH = 10 };

/* Writes from row y on, and returns the row after. It is also given a canvas without rows. */
typedef int writer(const struct canvas *canvas, int y, const struct ui *ui);

static int clamp_scroll(struct dialog *dialog, int rows, int room)
{
    dialog->row = size_min(dialog->row, (size_t)int_max(0, rows - room));
    return (int)dialog->row;
}

static const char *keys_for(int rows, int room)
{
    return rows > room ? "Up/Down scroll · Esc closes" : "Esc closes";
}

static void draw_reader(const struct canvas *canvas, struct ui *ui, int width, const char *title,
                        writer *write)
{
    const int rows = write(&(struct canvas){.width = dialog_inner_width(canvas, width)}, 0, ui);
    const int room = canvas->height - 2;
    const struct canvas inside = dialog_box(canvas, width, rows, title, keys_for(rows, room));
    write(&inside, -clamp_scroll(&ui->dialog, rows, room), ui);
}

static int write_item(const struct canvas *canvas, int y, int indent, unsigned style,
                      const char *term, const char *text)
{
    paragraph_labelled(canvas, y, indent, (struct styled){style, term},
                       (struct styled){STYLE_TEXT, text});
    return y + paragraph_height(text, canvas->width - indent);
}

static int write_help(const struct canvas *canvas, int y, const struct ui *ui)
{
    const struct action_list list = actions_of(ui->shown);
    for (size_t i = 0; i < list.count; i++)
        y = write_item(canvas, y, KEYS_WIDTH, STYLE_ACCENT | STYLE_BOLD, list.actions[i]->key_names,
                       list.actions[i]->help);
    const struct term *term = ui->shown->view->glossary;
    for (y += term != NULL; term && term->word; term++)
        y = write_item(canvas, y, TIME_WIDTH + 1, STYLE_BOLD, term->word, term->meaning);
    return y;
}

static void draw_help(const struct canvas *canvas, struct ui *ui)
{
    char title[48];
    text_format(title, sizeof title, "Help: %s", ui->shown->view->name);
    draw_reader(canvas, ui, HELP_WIDTH, title, write_help);
}

static int write_log(const struct canvas *canvas, int y, const struct ui *ui)
{
    const struct log_entry *entry;
    for (size_t age = 0; (entry = log_at(&ui->log, age)); age++) {
        char clock[16];
        struct tm local;
        strftime(clock, sizeof clock, "%H:%M:%S", localtime_r(&entry->time, &local));
        y = write_item(canvas, y, TIME_WIDTH, STYLE_WARNING, clock, entry->text);
    }
    if (ui->log.added > LOG_ENTRIES)
        canvas_print(canvas, TIME_WIDTH, y++, STYLE_FAINT, "%zu older ones are not kept.",
                     ui->log.added - LOG_ENTRIES);
    if (ui->log.added == 0)
        canvas_text(canvas, 0, y++, STYLE_FAINT, "There have been none.");
    return y;
}

static void draw_log(const struct canvas *canvas, struct ui *ui)
{
    draw_reader(canvas, ui, ui->log.added > 0 ? LOG_WIDTH : HELP_WIDTH / 2,
                "Warnings, newest first", write_log);
}

/* Before the last option that fits, or else within a word. */
static const char *command_line_end(const char *text, int width)
{
    const char *option = NULL;
    for (int x = 0; *text && x < int_max(width - 1, 1); x++) {
        glyph_next(&text);
        if (text[-1] == ' ' && text_starts_with(text, "--"))
            option = text;
    }
    return *text && option ? option : text;
}

/* Lines end in a backslash, so that they paste into a shell as one command. */
static int write_command(const struct canvas *canvas, int y, const char *text)
{
    for (; *text; y++) {
        const char *const end = command_line_end(text, canvas->width);
        canvas_print(canvas, 0, y, STYLE_BOLD, "%.*s%s", (int)(end - text), text, *end ? "\\" : "");
        text = end;
    }
    return y;
}

/* The box has no sides, which would be copied with the text. */
static void draw_command(const struct canvas *canvas, struct ui *ui)
{
    char *const command = pane_command(ui->shown);
    const char *const text = command ? command : "There is no memory left for it.";
    const int rows = write_command(&(struct canvas){.width = canvas->width}, 0, text) + 2;
    const int room = canvas->height - 2;
    const struct canvas band = box_centre(canvas, canvas->width, rows + 2);
    dialog_box(&band, band.width, rows, "The same without the screen", keys_for(rows, room));
    const struct canvas inside = canvas_rows(&band, 1, band.height - 2);
    canvas_clear(&inside);
    write_command(&inside, 1 - clamp_scroll(&ui->dialog, rows, room), text);
    free(command);
}

const struct dialog_kind help_dialog = {.draw = draw_help}, log_dialog = {.draw = draw_log},
                         command_dialog = {.draw = draw_command};
