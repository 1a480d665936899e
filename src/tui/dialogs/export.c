#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "tui/input.h"
#include "tui/ui.h"
#include "tui/widgets/box.h"

enum { WIDTH = 64, NAME_WIDTH = 14 };

static bool write_buckets(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    return exporter_write(exporter, plots_buckets(&pane->snapshot), error);
}

static bool write_series(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    const struct case_series series = {&pane->snapshot, &pane->sensors};
    return exporter_write(exporter, plots_series(&series), error);
}

static const struct export_kind plot_kinds[] = {
    {"buckets", "the histograms of the newest case", write_buckets},
    {"time series", "its latency, CV, speedup and sensors", write_series},
};

static size_t count_kinds(const struct ui *ui)
{
    return 1 + (ui->shown->view->cases ? COUNT_OF(plot_kinds) : 0);
}

static const struct export_kind *kind_at(const struct ui *ui, size_t row)
{
    return row == 0 ? &ui->shown->view->own_export : &plot_kinds[row - 1];
}

static void draw(struct canvas canvas, struct ui *ui)
{
    static const char *const formats[EXPORT_FORMAT_COUNT] = {"CSV", "JSON"};
    const struct dialog *const dialog = &ui->dialog;
    const bool has_failed = *dialog->fault.message;
    const char *const remark =
        has_failed ? dialog->fault.message : "It goes into the current folder, under a fresh name.";
    const int count = (int)count_kinds(ui);
    const struct canvas inside = dialog_box(
        canvas, WIDTH, count + 3 + paragraph_height(remark, dialog_inner_width(canvas, WIDTH)),
        "Export", "Enter saves · Tab changes the format · Esc cancels");
    for (int y = 0; y < count; y++) {
        const struct export_kind *const kind = kind_at(ui, (size_t)y);
        canvas_text(inside, DIALOG_INDENT, y, dialog_row(inside, y, (size_t)y, dialog), kind->name);
        canvas_text(inside, DIALOG_INDENT + NAME_WIDTH, y, STYLE_FAINT, kind->summary);
    }
    int x = 0;
    for (enum export_format format = 0; format < EXPORT_FORMAT_COUNT; format++) {
        const bool is_chosen = format == dialog->format;
        const int end =
            canvas_print(inside, x, count + 1, is_chosen ? STYLE_ACCENT | STYLE_BOLD : STYLE_TEXT,
                         "%s %s   ", is_chosen ? "●" : "○", formats[format]);
        if (!is_chosen)
            canvas_mark(inside, (struct rect){x, count + 1, end - x, 1}, HIT_KEY, INPUT_TAB);
        x = end;
    }
    paragraph_draw(inside, count + 3, has_failed ? STYLE_BAD | STYLE_BOLD : STYLE_FAINT, remark);
}

static bool save(const struct pane *pane, const struct export_kind *kind, enum export_format format,
                 struct path *path, struct error *error)
{
    if (*pane->fault.message)
        return FAIL(error, "there is nothing to export");
    struct exporter *const exporter = exporter_open_fresh(format, error);
    if (!exporter)
        return false;
    text_copy(path->text, sizeof path->text, exporter->path);
    const bool is_written = kind->write(pane, exporter, error);
    struct error ignored;
    if (!exporter_close(exporter, is_written ? error : &ignored) || !is_written) {
        unlink(path->text);
        return false;
    }
    /* A file without rows is not kept. */
    return access(path->text, F_OK) == 0 || FAIL(error, "there is nothing to export yet");
}

static void press(struct ui *ui, int key)
{
    struct dialog *const dialog = &ui->dialog;
    const struct export_kind *const kind = kind_at(ui, dialog->row);
    struct path path;
    if (key == INPUT_TAB || key == INPUT_BACK_TAB || key == INPUT_LEFT || key == INPUT_RIGHT)
        dialog->format = (dialog->format + 1) % EXPORT_FORMAT_COUNT;
    if (key != INPUT_ENTER)
        return;
    if (!save(ui->shown, kind, dialog->format, &path, &dialog->fault)) {
        log_add(&ui->log, "The export failed: %s", dialog->fault.message);
        return;
    }
    ui->shown->is_exported |= dialog->row == 0;
    ui->loads.is_exported |= ui->shown->view->runs_loads;
    dialog->kind = NULL;
    ui_notify(ui, "Saved the %s as %s", kind->name, path.text);
}

const struct dialog_kind export_dialog = {draw, press, count_kinds};
