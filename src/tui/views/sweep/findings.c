/* The sweep's conclusions so far, with any warnings and remarks about the file on show. */
#include "features/sweep/conclusions.h"
#include "tui/views/sweep/sweep.h"
#include "tui/widgets/notes.h"

static void add_conclusions(struct notes *notes, const struct conclusions *conclusions)
{
    for (size_t i = 0; i < conclusions->count; i++)
        notes_add(notes, "", conclusions->items[i].is_warning ? STYLE_WARNING : STYLE_TEXT,
                  conclusions->items[i].text);
}

static void add_remarks_on_file(struct notes *notes, const struct pane *pane, bool warnings)
{
    if (!sweep_shows_file(pane))
        return;
    struct conclusions remarks;
    if (warnings)
        notes_add(notes, "", STYLE_WARNING, pane->ui->file->fault.message);
    saved_sweep_remarks(&pane->ui->file->saved_sweep, warnings, &remarks);
    add_conclusions(notes, &remarks);
}

void sweep_gather_findings(const struct pane *pane, struct notes *notes)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    struct conclusions findings;
    conclusions_of_sweep(&sweep->results, sweep_basis(pane), &sweep->at, sweep->columns, &findings);
    notes->count = 0;
    add_remarks_on_file(notes, pane, true);
    add_conclusions(notes, &findings);
    add_remarks_on_file(notes, pane, false);
}

void sweep_findings(const struct canvas *canvas, const struct pane *pane)
{
    struct notes notes;
    sweep_gather_findings(pane, &notes);
    notes_draw(canvas, "Findings", pane_has_work(pane) ? "so far" : "", &notes, pane_scroll(pane));
}
