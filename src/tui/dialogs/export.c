#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/output.h"
#include "base/path.h"
#include "base/text.h"
#include "features/sweep/export_watcher.h"
#include "report/print.h"
#include "report/remarks.h"
#include "tui/input.h"
#include "tui/ui.h"
#include "tui/widgets/box.h"

enum { WIDTH = 64, NAME_WIDTH = 14 };
enum { MARKDOWN = EXPORT_FORMAT_COUNT, FORMAT_COUNT };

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

static const struct export_kind report_kind = {.name = "report",
                                               .summary = "to paste, with its command and machine"};

/* A view that has no rows of its own offers only its report. */
static unsigned format_of(const struct ui *ui)
{
    return ui->shown->view->own_export.write ? ui->dialog.format : MARKDOWN;
}

static size_t count_row_kinds(const struct ui *ui)
{
    return 1 + (ui->shown->view->cases ? COUNT_OF(plot_kinds) : 0);
}

static size_t count_kinds(const struct ui *ui)
{
    return format_of(ui) == MARKDOWN ? 1 : count_row_kinds(ui);
}

static const struct export_kind *kind_at(const struct ui *ui, size_t row)
{
    if (format_of(ui) == MARKDOWN)
        return &report_kind;
    return row == 0 ? &ui->shown->view->own_export : &plot_kinds[row - 1];
}

static void draw(struct canvas canvas, struct ui *ui)
{
    static const char *const formats[FORMAT_COUNT] = {"CSV", "JSON", "Markdown"};
    const struct dialog *const dialog = &ui->dialog;
    const bool has_failed = *dialog->fault.message;
    const char *const remark =
        has_failed ? dialog->fault.message : "It goes into the current folder, under a fresh name.";
    const bool has_rows = ui->shown->view->own_export.write;
    const int count = (int)count_row_kinds(ui);
    const struct canvas inside = dialog_box(
        canvas, WIDTH, count + 3 + paragraph_height(remark, dialog_inner_width(canvas, WIDTH)),
        "Export",
        has_rows ? "Enter saves · Tab changes the format · Esc cancels"
                 : "Enter saves · Esc cancels");
    for (int y = 0; y < (int)count_kinds(ui); y++) {
        const struct export_kind *const kind = kind_at(ui, (size_t)y);
        canvas_text(inside, DIALOG_INDENT, y, dialog_row(inside, y, (size_t)y, dialog), kind->name);
        canvas_text(inside, DIALOG_INDENT + NAME_WIDTH, y, STYLE_FAINT, kind->summary);
    }
    int x = 0;
    for (unsigned format = has_rows ? 0 : MARKDOWN; format < FORMAT_COUNT; format++) {
        const bool is_chosen = format == format_of(ui);
        const int end =
            canvas_print(inside, x, count + 1, is_chosen ? STYLE_ACCENT | STYLE_BOLD : STYLE_TEXT,
                         "%s %s   ", is_chosen ? "●" : "○", formats[format]);
        if (!is_chosen)
            canvas_mark(inside, (struct rect){x, count + 1, end - x, 1}, HIT_KEY,
                        format == (dialog->format + 1) % FORMAT_COUNT ? INPUT_TAB : INPUT_BACK_TAB);
        x = end;
    }
    paragraph_draw(inside, count + 3, has_failed ? STYLE_BAD | STYLE_BOLD : STYLE_FAINT, remark);
}

static bool save_rows(const struct pane *pane, const struct export_kind *kind,
                      enum export_format format, struct path *path, struct error *error)
{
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

/* For free(); NULL without memory. */
static char *command_of(const struct pane *pane)
{
    if (pane->view->command)
        return pane_command(pane);
    return words_command(&(struct words){.operands = {pane->ui->file->path}, .operand_count = 1},
                         "view");
}

/* A file has its own machine, and its report names that. */
static struct device_facts machine_of_report(const struct pane *pane)
{
    const struct device_facts *const facts =
        *pane->facts.processor ? &pane->facts : pane->ui->facts;
    const bool uses_blas = pane->view->command && !(pane->view->options & (FOR_LOAD | FOR_CHECK)) &&
                           (pane->view->options & (FOR_MODEL | FOR_DOCTOR) ||
                            plan_uses_blas(&pane->form.options.plan));
    return uses_blas ? *facts : facts_without_blas(facts);
}

static bool write_report(const struct pane *pane, FILE *stream, struct error *error)
{
    struct printer printer;
    if (!printer_open_markdown(&printer, stream, error))
        return false;
    pane->view->report(pane, &printer);
    if (!printer.has_printed) {
        printer_discard(&printer);
        return FAIL(error, "there is nothing to export yet");
    }
    if (pane_has_work(pane) || (pane->view->runs_loads && load_series_has_work(&pane->ui->loads)))
        print_warning(&printer, "Note", "this was saved while the screen was still measuring");
    char *const command = command_of(pane);
    const struct device_facts machine = machine_of_report(pane);
    const bool is_written = printer_close(&printer, command, &machine, error);
    free(command);
    return is_written;
}

static FILE *open_fresh_report(struct path *path)
{
    FILE *stream;
    unsigned number = 0;
    do
        text_format(path->text, sizeof path->text, "loraprof-%03u.md", ++number);
    while (!(stream = fopen(path->text, "wxe")) && errno == EEXIST);
    return stream;
}

static bool fail_to_save(const struct path *path, struct error *error)
{
    return FAIL(error, "cannot write %.64s (%s): %s", path->text, strerror(errno),
                output_fix(errno, "start loraprof in a folder that you can write to"));
}

static bool save_report(const struct pane *pane, struct path *path, struct error *error)
{
    FILE *const stream = open_fresh_report(path);
    if (!stream)
        return fail_to_save(path, error);
    bool is_saved =
        write_report(pane, stream, error) && (!ferror(stream) || fail_to_save(path, error));
    if (fclose(stream) != 0 && is_saved)
        is_saved = fail_to_save(path, error);
    if (!is_saved)
        unlink(path->text);
    return is_saved;
}

static bool save(const struct ui *ui, struct path *path, struct error *error)
{
    if (*ui->shown->fault.message)
        return FAIL(error, "there is nothing to export");
    return format_of(ui) == MARKDOWN ? save_report(ui->shown, path, error)
                                     : save_rows(ui->shown, kind_at(ui, ui->dialog.row),
                                                 (enum export_format)format_of(ui), path, error);
}

static void press(struct ui *ui, int key)
{
    struct dialog *const dialog = &ui->dialog;
    struct path path;
    if (key == INPUT_TAB || key == INPUT_RIGHT)
        dialog->format = (dialog->format + 1) % FORMAT_COUNT;
    if (key == INPUT_BACK_TAB || key == INPUT_LEFT)
        dialog->format = (dialog->format + FORMAT_COUNT - 1) % FORMAT_COUNT;
    dialog->row = size_min(dialog->row, count_kinds(ui) - 1);
    if (key != INPUT_ENTER)
        return;
    const struct export_kind *const kind = kind_at(ui, dialog->row);
    if (!save(ui, &path, &dialog->fault)) {
        log_add(&ui->log, "The export failed: %s", dialog->fault.message);
        return;
    }
    /* A report cannot be read back, so the results still count as unsaved after one. */
    ui->shown->is_exported |= kind == &ui->shown->view->own_export;
    ui->loads.is_exported |= kind != &report_kind && ui->shown->view->runs_loads;
    dialog->kind = NULL;
    ui_notify(ui, "Saved the %s as %s", kind->name, path.text);
}

const struct dialog_kind export_dialog = {draw, press, count_kinds};
