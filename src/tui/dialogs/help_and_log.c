/* The help and the list of warnings. */
#include <string.h>

#include "tui/actions.h"
#include "tui/fields.h"
#include "tui/widgets/box.h"

enum { HELP_WIDTH = 78, LOG_WIDTH = 100, KEYS_WIDTH = 14, TIME_WIDTH = 10 };

/* With this many columns, the keys go beside the words. */
enum { LEAST_PAIR_WIDTH = 110, PAIR_WIDTH = 176, PAIR_GAP = 3, WIDEST_WORD = 16 };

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

/* As canvas_columns(), but a canvas of no rows keeps its width, to measure with. */
static struct canvas help_column(struct canvas canvas, int x, int width)
{
    return canvas.height > 0 ? canvas_columns(canvas, x, width) : (struct canvas){.width = width};
}

static bool is_defined(const struct term *glossary, const char *word)
{
    while (glossary->word && strcmp(glossary->word, word) != 0)
        glossary++;
    return glossary->word;
}

/* The view's own words, and then its fields, which their options explain. */
static int write_words(struct canvas canvas, int y, const struct pane *pane, const char *heading)
{
    const struct term *const glossary = pane->view->glossary;
    const struct field_list shown = fields_shown(pane);
    int indent = TIME_WIDTH;
    for (const struct term *term = glossary; term->word; term++)
        indent = int_clamp(canvas_text_width(term->word) + 1, indent, WIDEST_WORD);
    canvas_text(canvas, 0, y++, STYLE_TITLE | STYLE_BOLD, heading);
    for (const struct term *term = glossary; term->word; term++) {
        const bool is_long = canvas_text_width(term->word) >= indent;
        if (is_long)
            canvas_text(canvas, 0, y++, STYLE_ACCENT, term->word);
        y = write_item(canvas, y, indent, STYLE_ACCENT, is_long ? "" : term->word, term->meaning);
    }
    for (size_t i = 0; i < shown.count; i++) {
        const struct field *const field = shown.fields[i];
        if (field->option && !is_defined(glossary, field->name))
            y = write_item(
                canvas, y, indent, STYLE_ACCENT, field->name,
                formatted("%s: %s", field->option, option_named(field->option)->help).text);
    }
    return y;
}

static int write_keys(struct canvas canvas, int y, const struct pane *pane)
{
    const struct action_list list = actions_of(pane);
    canvas_text(canvas, 0, y++, STYLE_TITLE | STYLE_BOLD, "Keys");
    for (size_t i = 0; i < list.count; i++)
        y = write_item(canvas, y, KEYS_WIDTH, STYLE_ACCENT | STYLE_BOLD, list.actions[i]->key_names,
                       list.actions[i]->help);
    return write_item(canvas, y, KEYS_WIDTH, STYLE_ACCENT | STYLE_BOLD, "Click",
                      "A heading sorts its table, and a panel's title zooms it");
}

static int write_help(struct canvas canvas, int y, const struct ui *ui)
{
    const struct pane *const pane = ui->shown;
    if (!pane->view->glossary)
        return write_keys(canvas, y, pane);
    if (canvas.width < LEAST_PAIR_WIDTH - 2 * BOX_MARGIN)
        return write_keys(canvas, write_words(canvas, y, pane, "Words (the keys are below)") + 1,
                          pane);
    const int left = canvas.width * 11 / 20;
    return int_max(write_words(help_column(canvas, 0, left - PAIR_GAP), y, pane, "Words"),
                   write_keys(help_column(canvas, left, canvas.width - left), y, pane));
}

static void draw_help(struct canvas canvas, struct ui *ui)
{
    const bool has_pair = ui->shown->view->glossary && canvas.width >= LEAST_PAIR_WIDTH;
    draw_reader(canvas, ui, has_pair ? PAIR_WIDTH : HELP_WIDTH,
                formatted("Help: %s", ui->shown->view->name).text, write_help);
}

static int write_log(struct canvas canvas, int y, const struct ui *ui)
{
    const struct log_entry *entry;
    for (size_t age = 0; (entry = log_at(&ui->log, age)); age++)
        y = write_item(canvas, y, TIME_WIDTH, STYLE_WARNING, format_time_of_day(entry->time).text,
                       entry->text);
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
