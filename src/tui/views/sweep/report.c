/* A sweep's report: its headline, its table as it is sorted and filtered, and its findings. */
#include "features/sweep/headline.h"
#include "report/print.h"
#include "tui/views/sweep/sweep.h"

/* More rows would not fit in a comment on GitHub. */
enum { MOST_ROWS = 200 };

struct listing {
    const struct table *source;
    size_t count, cases[MOST_ROWS];
};

/* A figure that does not apply is a dash, as on the screen. */
static struct table_cell cell_of(const void *context, size_t row, size_t column)
{
    const struct listing *const listing = context;
    const struct table_cell cell = table_cell_at(listing->source, listing->cases[row], column);
    return *cell.text ? cell : cell_text("-");
}

static void print_cases(const struct sweep_state *sweep, struct printer *printer)
{
    const struct table *const source = &sweep->table.source;
    struct listing listing = {source, .count = 0};
    size_t measured = 0;
    for (size_t place = 0; place < sweep->table.count; place++) {
        const size_t index = table_row_at(&sweep->table, place);
        if (sweep->results.cells[index].is_measured && measured++ < MOST_ROWS)
            listing.cases[listing.count++] = index;
    }
    if (listing.count > 0)
        print_table(printer, &(struct table){source->columns, source->column_count, listing.count,
                                             cell_of, .context = &listing});
    if (*sweep->filter)
        print_formatted(printer, "The table has only the cases that pass the filter '%s'.",
                        sweep->filter);
    if (measured > listing.count)
        print_formatted(printer, "%zu more cases are not shown.", measured - listing.count);
}

static void print_conclusions(struct printer *printer, const struct conclusions *conclusions,
                              size_t first)
{
    for (size_t i = first; i < conclusions->count; i++)
        print_sentences(printer, conclusions->items[i].text);
}

static void print_file(struct printer *printer, const struct export_watcher *file)
{
    struct conclusions warnings, notes;
    saved_sweep_remarks(&file->saved_sweep, true, &warnings);
    saved_sweep_remarks(&file->saved_sweep, false, &notes);
    print_warning(printer, "The file was read in part", file->fault.message);
    print_conclusions(printer, &warnings, 0);
    print_conclusions(printer, &notes, 0);
    print_note(printer, formatted("The cases were measured on %s. The file was opened with:",
                                  saved_sweep_cpu(&file->saved_sweep))
                            .text);
}

static bool has_results(const struct sweep_results *results)
{
    for (size_t i = 0; i < results->count; i++)
        if (results->cells[i].is_measured)
            return true;
    return false;
}

void sweep_print_report(const struct pane *pane, struct printer *printer)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    const struct sweep_results *const results = &sweep->results;
    if (!has_results(results))
        return;
    const struct sweep_slice slice = {sweep->at, sweep->rows, sweep->columns};
    struct conclusions findings;
    conclusions_of_sweep(results, sweep_basis(pane), &sweep->at, sweep->columns, &findings);
    print_title(printer, "%zu case%s, with the figures of %s", results->count,
                plural(results->count), sweep_variant_name(results, sweep->variant));
    if (results->has_overheads)
        print_answer(printer,
                     sweep_headline(results, sweep_basis(pane), &slice, pane_has_work(pane)).text);
    else if (findings.count > 0)
        print_answer(printer, findings.items[0].text);
    print_cases(sweep, printer);
    print_conclusions(printer, &findings, !results->has_overheads);
    if (results->has_overheads)
        print_formatted(printer,
                        NEAR_MARK
                        " marks an overhead that may lie on either side of %s. " UNSURE_MARK
                        " follows a figure that may be noise.",
                        format_limit(sweep_basis(pane).limit).text);
    print_note(printer, "Apart from a library or a plugin, these are loraprof's own kernels, and "
                        "not your runtime's.");
    if (sweep_shows_file(pane))
        print_file(printer, pane->ui->file);
}
