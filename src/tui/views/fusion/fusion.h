/* The Fusion view: whether to fuse or merge, for each case. */
#ifndef TUI_VIEWS_FUSION_FUSION_H
#define TUI_VIEWS_FUSION_FUSION_H

#include "features/fusion/fusion.h"
#include "features/sweep/spool.h"
#include "tui/ui.h"
#include "tui/widgets/notes.h"
#include "tui/widgets/table_view.h"

enum fusion_panel {
    FUSION_TABLE,
    FUSION_REASON,
    FUSION_BENEFITS,
    FUSION_PREDICTIONS,
    FUSION_ANSWER,
    FUSION_PROGRESS,
    FUSION_PANEL_COUNT
};

struct fusion_row {
    struct fusion fusion; /* only a prediction until it is measured */
    bool is_measured, has_failed;
    unsigned disturbances;
};

struct fusion_state {
    struct fusion_run run;
    struct fusion_row *rows; /* one for each of the plan's cases */
    size_t count;
    struct spool spool; /* saved results, to decide again when --calls changes */
    struct table_column columns[MAX_TABLE_COLUMNS];
    struct table_view table;
};

static inline struct fusion_state *fusion_of(const struct pane *pane)
{
    return pane->state;
}

/* Includes what has been measured so far, if its case is running. */
struct fusion_row fusion_row_at(const struct pane *pane, size_t index);

/* The measurement, or else the prediction if any record supports it. */
struct estimate fusion_estimate(const struct fusion *fusion);

/* Fits the state's columns to its rows. */
struct table fusion_table_source(const struct pane *pane);

void fusion_gather_answer(const struct pane *pane, struct notes *notes);

void fusion_draw_table(struct canvas canvas, const struct pane *pane);
void fusion_draw_reason(struct canvas canvas, const struct pane *pane);
void fusion_draw_benefits(struct canvas canvas, const struct pane *pane);
void fusion_draw_predictions(struct canvas canvas, const struct pane *pane);

struct fusion_layout {
    int decisions, answer_rows;
    bool has_progress;
    bool has_history; /* that the plots can show */
};

void fusion_lay_out(struct rect room, struct fusion_layout request, struct rect *places);

#endif
