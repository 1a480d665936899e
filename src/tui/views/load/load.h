/* The Load view, which the Model view opens: token latency on a real decoder. */
#ifndef TUI_VIEWS_LOAD_LOAD_H
#define TUI_VIEWS_LOAD_LOAD_H

#include "tui/ui.h"
#include "tui/widgets/notes.h"

enum load_panel {
    LOAD_PANEL_SERVERS,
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
    bool is_steered;
};

static inline struct load_state *load_state_of(const struct pane *pane)
{
    return pane->state;
}

/*
 * Runs the load of the parent's model and adapter, or shows what there is of it. `*pane`
 * starts as NULL, and is the parent's to close.
 */
bool load_view_show(struct pane *parent, struct pane **pane, struct error *error);

/* The load on show, and its place in the series. */
const struct load_run *load_view_run(const struct pane *pane);
size_t load_view_place(const struct pane *pane);

struct load_layout {
    int servers; /* 0 leaves the remarks alone */
    bool has_ended;
};

void load_lay_out(struct rect room, struct load_layout request, struct rect *places);

/* The baseline has the accent's colour, which the first four variants' differ from. */
static inline unsigned load_style_of(const struct load_spec *spec, size_t server)
{
    return server + 1 == spec->server_count ? STYLE_ACCENT : style_of_variant(server % 4);
}

/* While a load runs, a cost without an interval is too early to tell. */
static inline bool load_shows_cost(const struct load_result *result, size_t server)
{
    return result->phase == LOAD_ENDED || !isnan(result->rows[server].overhead.low);
}

void load_gather_notes(const struct pane *pane, struct notes *notes);

void load_draw_servers(const struct canvas *canvas, const struct pane *pane);
void load_draw_latency(const struct canvas *canvas, const struct pane *pane);
void load_draw_queue(const struct canvas *canvas, const struct pane *pane);
void load_draw_batch(const struct canvas *canvas, const struct pane *pane);
void load_draw_pool(const struct canvas *canvas, const struct pane *pane);
void load_draw_rate(const struct canvas *canvas, const struct pane *pane);
void load_draw_remarks(const struct canvas *canvas, const struct pane *pane);

extern const struct view load_view;

#endif
