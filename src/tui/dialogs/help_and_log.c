/* The help and the list of warnings. */
#include "tui/actions.h"
#include "tui/widgets/box.h"

enum { HELP_WIDTH = 78, LOG_WIDTH = 100, KEYS_WIDTH = 16, TIME_WIDTH = 10 };

/* Writes from row y on, and returns the next row. It measures with a canvas of no rows. */
typedef int writer(struct canvas canvas, int y, const struct ui *ui);

static void draw_reader(struct canvas canvas, struct ui *ui, int width, const char *title,
                        writer *write)
{
    const int rows = write((struct canvas){.width = dialog_inner_width(canvas, width)}, 0, ui);
    const int room = canvas.height - 2;
    const struct canvas inside =
        dialog_box(canvas, width, rows, title, dialog_reading_keys(rows, room));
    write(inside, -dialog_clamp_scroll(&ui->dialog, rows, room), ui);
}

static int write_item(struct canvas canvas, int y, int indent, unsigned style, const char *term,
                      const char *text)
{
    canvas_text(canvas, 0, y, style, term);
    paragraph_draw(canvas_columns(canvas, indent, canvas.width), y, STYLE_TEXT, text);
    return y + paragraph_height(text, canvas.width - indent);
}

static int write_help(struct canvas canvas, int y, const struct ui *ui)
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

static void draw_help(struct canvas canvas, struct ui *ui)
{
    draw_reader(canvas, ui, HELP_WIDTH, formatted("Help: %s", ui->shown->view->name).text,
                write_help);
}

static int write_log(struct canvas canvas, int y, const struct ui *ui)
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

static void draw_log(struct canvas canvas, struct ui *ui)
{
    draw_reader(canvas, ui, ui->log.added > 0 ? LOG_WIDTH : HELP_WIDTH / 2,
                "Warnings, newest first", write_log);
}

const struct dialog_kind help_dialog = {.draw = draw_help}, log_dialog = {.draw = draw_log};
