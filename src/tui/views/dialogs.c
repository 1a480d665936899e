#include "tui/views/views.h"

#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"
#include "tui/actions.h"
#include "tui/widgets/box.h"
#include "tui/widgets/paragraph.h"

enum { HELP_WIDTH = 78, KEYS_WIDTH = 20, PROMPT_WIDTH = 60, LIST_WIDTH = 84, WORKLOAD_WIDTH = 11 };

static const struct {
    const char *term, *meaning;
} glossary[] = {
    {"speedup", "The baseline's time over this one's, from paired rounds"},
    {"95% CI", "The range that holds the true speedup, however often one looks"},
    {"verdict", "Faster or slower beyond a 3% margin; same within it"},
    {"overhead", "Time over the same kernels without the adapter"},
    {"roofline", "The share reached of the limit that binds: compute or memory"},
    {"CV", "The samples' standard deviation over their mean"},
    {"calls", "Calls that one adapter serves before it is swapped"},
};

static const char value_keys[] = "Enter sets · Esc cancels";

/* A box in the middle, with a blank rim that sets it off from the panels. Returns the inside. */
static struct canvas open_box(const struct canvas *canvas, int width, int rows, const char *title,
                              const char *keys)
{
    const struct canvas rim = box_centre(canvas, width + 2, rows + 2);
    const struct canvas box = box_centre(&rim, width, rim.height);
    canvas_clear(&rim);
    const struct canvas inside = box_draw(&box, title, "");
    box_footnote(&box, STYLE_ACCENT, keys);
    return inside;
}

static void draw_help(const struct canvas *canvas)
{
    const int rows = (int)(action_count + 1 + COUNT_OF(glossary));
    const struct canvas inside = open_box(canvas, HELP_WIDTH, rows, "Help", "Esc closes");
    int y = 0;
    for (size_t i = 0; i < action_count; i++, y++) {
        canvas_text(&inside, 0, y, STYLE_ACCENT | STYLE_BOLD, actions[i].key_names);
        canvas_text(&inside, KEYS_WIDTH, y, STYLE_TEXT, actions[i].help);
    }
    for (size_t i = 0; i < COUNT_OF(glossary); i++) {
        canvas_text(&inside, 0, ++y, STYLE_TEXT | STYLE_BOLD, glossary[i].term);
        canvas_text(&inside, KEYS_WIDTH / 2, y, STYLE_TEXT, glossary[i].meaning);
    }
}

/* The first row is left for the caller; below it go the hint and the fault. */
static struct canvas open_prompt(const struct canvas *canvas, const struct dialog *dialog,
                                 const char *title, const char *hint, const char *keys)
{
    const int width = int_min(PROMPT_WIDTH, canvas->width) - 2 * BOX_MARGIN;
    const char *const fault = dialog->fault.message;
    const int rows = 1 + paragraph_height(hint, width) + paragraph_height(fault, width);
    const struct canvas inside = open_box(canvas, PROMPT_WIDTH, rows, title, keys);
    const int y = paragraph_draw(&inside, 1, STYLE_BAD | STYLE_BOLD, fault);
    paragraph_draw(&inside, y, STYLE_FAINT, hint);
    return inside;
}

static void draw_typed(const struct canvas *inside, const char *typed)
{
    int x = canvas_text(inside, 0, 0, STYLE_ACCENT, "› ");
    x = canvas_text(inside, x, 0, STYLE_TEXT | STYLE_BOLD, typed);
    canvas_put(inside, x, 0, STYLE_TEXT | STYLE_REVERSE, ' ');
}

/* A line for each workload. Those that the typed letters rule out are dimmed. */
static void draw_workload_prompt(const struct canvas *canvas, const struct ui *ui)
{
    const enum device device = ui->options->plan.device;
    const char *const typed = ui->dialog.typed;
    const int count = (int)catalog_count(device);
    const struct canvas inside =
        open_box(canvas, LIST_WIDTH, 2 + count, "Set the workload", value_keys);
    draw_typed(&inside, typed);
    canvas_text(&inside, 0, 1, STYLE_BAD | STYLE_BOLD, ui->dialog.fault.message);
    for (int i = 0; i < count; i++) {
        const struct workload *const workload = catalog_at(device, (size_t)i);
        const bool matches = strncasecmp(workload->name, typed, strlen(typed)) == 0;
        const unsigned mark = workload == ui->snapshot.result.workload ? STYLE_REVERSE : 0;
        canvas_text(&inside, 0, 2 + i, (matches ? STYLE_ACCENT | STYLE_BOLD : STYLE_FAINT) | mark,
                    workload->name);
        canvas_text(&inside, WORKLOAD_WIDTH, 2 + i, matches ? STYLE_TEXT : STYLE_FAINT,
                    workload->summary);
    }
}

static void draw_value_prompt(const struct canvas *canvas, const struct ui *ui)
{
    char title[64], choices[384], hint[448];
    text_format(title, sizeof title, "Set the %s", field_name(ui->focus, true));
    fields_hint(&ui->fields, ui->focus, choices, sizeof choices);
    text_format(hint, sizeof hint, "%s; now %s", choices, fields_text(&ui->fields, ui->focus).text);
    const struct canvas inside = open_prompt(canvas, &ui->dialog, title, hint, value_keys);
    draw_typed(&inside, ui->dialog.typed);
}

static void draw_export_prompt(const struct canvas *canvas, const struct dialog *dialog)
{
    static const char *const names[EXPORT_FORMAT_COUNT] = {"CSV", "JSON"};
    const struct canvas inside = open_prompt(canvas, dialog, "Export the table",
                                             "It goes into the current folder, under a fresh name.",
                                             "Enter saves · Tab changes the format · Esc cancels");
    int x = 0;
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++) {
        const bool is_chosen = format == dialog->format;
        x = canvas_print(&inside, x, 0, is_chosen ? STYLE_ACCENT | STYLE_BOLD : STYLE_TEXT,
                         "%s %s   ", is_chosen ? "●" : "○", names[format]);
    }
}

void view_dialog(const struct canvas *canvas, const struct ui *ui)
{
    if (ui->dialog.kind == DIALOG_HELP)
        draw_help(canvas);
    else if (ui->dialog.kind == DIALOG_VALUE && ui->focus == FIELD_WORKLOAD)
        draw_workload_prompt(canvas, ui);
    else if (ui->dialog.kind == DIALOG_VALUE)
        draw_value_prompt(canvas, ui);
    else if (ui->dialog.kind == DIALOG_EXPORT)
        draw_export_prompt(canvas, &ui->dialog);
}
