/* The Load view, which the Model view or --url opens: token latency under load. */
#ifndef TUI_VIEWS_LOAD_LOAD_H
#define TUI_VIEWS_LOAD_LOAD_H

#include "features/load/report.h"
#include "tui/ui.h"
#include "tui/widgets/notes.h"

enum load_panel {
    LOAD_PANEL_ANSWER,
    LOAD_PANEL_COMPARISON,
    LOAD_PANEL_TABLE,
    LOAD_PANEL_RESTARTS,
    LOAD_PANEL_LATENCY,
    LOAD_PANEL_CONVERGENCE,
    LOAD_PANEL_QUEUE,
    LOAD_PANEL_BATCH,
    LOAD_PANEL_POOL,
    LOAD_PANEL_MACHINE,
    LOAD_PANEL_REMARKS,
    LOAD_PANEL_PROGRESS,
    LOAD_PANEL_COUNT
};

/*
 * Runs the load of the parent's model and adapter, or shows its figures so far. `*pane`
 * starts as NULL, and is the parent's to close.
 */
bool load_view_show(struct pane *parent, struct pane **pane, struct error *error);

/* The load on show. */
size_t load_view_index(const struct pane *pane);
const struct load_run *load_view_run(const struct pane *pane);

/* Rows of 0 leave a part out. With no sides, only the answer, the restarts and the remarks show. */
struct load_layout {
    int answer_rows, comparison_rows, sides, restart_rows;
    bool is_server, is_local, has_ended;
};

void load_lay_out(struct rect room, struct load_layout request, struct rect *places);

void load_draw_latency(struct canvas canvas, const struct pane *pane);
void load_draw_queue(struct canvas canvas, const struct pane *pane);
void load_draw_batch(struct canvas canvas, const struct pane *pane);
void load_draw_pool(struct canvas canvas, const struct pane *pane);
void load_draw_convergence(struct canvas canvas, const struct pane *pane);
void load_draw_comparison(struct canvas canvas, const struct pane *pane);
void load_draw_table(struct canvas canvas, const struct pane *pane);
void load_draw_restarts(struct canvas canvas, const struct pane *pane);

/* `model` is the Model view's pane, or NULL. */
void load_gather_notes(const struct pane *pane, const struct pane *model, struct notes *notes);

extern const struct view load_view;

#endif
