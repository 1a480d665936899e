/* The Model view: what an adapter costs across a model's layers. */
#ifndef TUI_VIEWS_MODEL_MODEL_H
#define TUI_VIEWS_MODEL_MODEL_H

#include "features/cost/remarks.h"
#include "features/cost/table.h"
#include "tui/ui.h"
#include "tui/widgets/notes.h"
#include "tui/widgets/table_view.h"

enum model_panel {
    MODEL_LAYERS,
    MODEL_TIME,
    MODEL_ADDED,
    MODEL_REPORT,
    MODEL_PROGRESS,
    MODEL_WELCOME,
    MODEL_PRESETS,
    MODEL_PREVIEW,
    MODEL_PANEL_COUNT
};

struct model_state {
    struct model_cost cost; /* has no lines until there is a model or an adapter */
    size_t group;           /* on show */
    size_t running_group;   /* that the running case is for */
    bool is_group_chosen;   /* or else the group on show follows the measuring */
    bool is_choosing;       /* the presets are on show */
    size_t line;            /* the selected one; the total follows the last */
    struct table_view presets;
    struct pane *load; /* or NULL until one is asked for */
};

static inline struct model_state *model_state_of(const struct pane *pane)
{
    return pane->state;
}

static inline bool model_shows_layers(const struct pane *pane)
{
    return !model_state_of(pane)->is_choosing;
}

static inline unsigned model_style_of(size_t provider)
{
    return provider == COST_OURS ? STYLE_ACCENT : STYLE_FAINT;
}

extern const struct view model_view;

/* Zero lines stand for the presets. */
void model_lay_out(struct rect room, int lines, struct rect *places);

struct table model_presets_table(void);

void model_gather_notes(const struct pane *pane, struct notes *notes);

void model_draw_layers(struct canvas canvas, const struct pane *pane);
void model_draw_time(struct canvas canvas, const struct pane *pane);
void model_draw_added(struct canvas canvas, const struct pane *pane);
void model_draw_welcome(struct canvas canvas, const struct pane *pane);
void model_draw_presets(struct canvas canvas, const struct pane *pane);
void model_draw_preview(struct canvas canvas, const struct pane *pane);

/* The cells of a bar for the base weights' time and the adapter's. `cell_ns` makes one cell. */
struct time_bar {
    int base, added;
};

struct time_bar model_time_bar(const struct step_cost *step, double cell_ns);

/* The longest time of any line in the group on show, or NaN. */
double model_longest_ns(const struct model_state *state, size_t provider,
                        double (*time_of)(const struct step_cost *step));
double model_whole_ns(const struct step_cost *step);

#endif
