/* The Load view, which the Model view opens: token latency under load. */
#ifndef TUI_VIEWS_LOAD_LOAD_H
#define TUI_VIEWS_LOAD_LOAD_H

#include "features/load/report.h"
#include "tui/ui.h"
#include "tui/widgets/notes.h"

enum load_panel {
    LOAD_PANEL_TABLE,
    LOAD_PANEL_LATENCY,
    LOAD_PANEL_QUEUE,
    LOAD_PANEL_BATCH,
    LOAD_PANEL_POOL,
    LOAD_PANEL_RATE,
    LOAD_PANEL_REMARKS,
    LOAD_PANEL_PROGRESS,
    LOAD_PANEL_COUNT
};

struct load_state {
    struct pane *parent;
    size_t chosen; /* the load on show, once the user has stepped to it */
    bool is_chosen;
};

static inline struct load_state *load_state_of(const struct pane *pane)
{
    return pane->state;
}

/*
 * Runs the load of the parent's model and adapter, or shows its figures so far. `*pane`
 * starts as NULL, and is the parent's to close.
 */
bool load_view_show(struct pane *parent, struct pane **pane, struct error *error);

/* The load on show, and its index in the series. */
const struct load_run *load_view_run(const struct pane *pane);
size_t load_view_index(const struct pane *pane);

struct load_layout {
    int sides; /* 0 shows only the remarks */
    bool has_ended;
};

void load_lay_out(struct rect room, struct load_layout request, struct rect *places);

void load_gather_notes(const struct pane *pane, struct notes *notes);

void load_draw_table(const struct canvas *canvas, const struct pane *pane);
void load_draw_latency(const struct canvas *canvas, const struct pane *pane);
void load_draw_queue(const struct canvas *canvas, const struct pane *pane);
void load_draw_batch(const struct canvas *canvas, const struct pane *pane);
void load_draw_pool(const struct canvas *canvas, const struct pane *pane);
void load_draw_rate(const struct canvas *canvas, const struct pane *pane);
void load_draw_remarks(const struct canvas *canvas, const struct pane *pane);

extern const struct view load_view;

#endif
