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
    MODEL_OVERHEADS,
    MODEL_DETAILS,
    MODEL_ANSWER,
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
    struct table_view
        layers;    /* keeps the selection and the sorting; the total follows the last line */
    size_t *order; /* room for table_view_sorted() */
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

extern const struct view model_view;
extern const struct field model_field;

/* What the table on show was measured with, and its total overhead on our kernels. */
struct model_figures {
    struct cost_group settings; /* its rank is that of every adapted layer, or 0 if they differ */
    enum cache_mode cache;
    struct estimate overhead;
    bool is_estimate;
};

/* `pane` is the Model view's, and has a model. The overhead is left unknown. */
struct model_figures model_view_settings(const struct pane *pane);

/* `pane` is the Model view's. False until that table is measured, and if a layer failed. */
bool model_view_figures(const struct pane *pane, struct model_figures *figures);

struct model_layout {
    int lines; /* 0 stands for the presets */
    int answer_rows;
};

void model_lay_out(struct rect room, struct model_layout request, struct rect *places);

struct table model_presets_table(void);

/* Takes INPUT_LIST_KEYS. */
void model_move_in_layers(struct pane *pane, int key);

void model_gather_answer(const struct pane *pane, struct notes *notes);
void model_gather_details(const struct pane *pane, struct notes *notes);

void model_draw_layers(struct canvas canvas, const struct pane *pane);
void model_draw_overheads(struct canvas canvas, const struct pane *pane);
void model_draw_welcome(struct canvas canvas, const struct pane *pane);
void model_draw_presets(struct canvas canvas, const struct pane *pane);
void model_draw_preview(struct canvas canvas, const struct pane *pane);

#endif
