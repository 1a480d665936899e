/* The Fusion view: whether to fuse or merge, for each case. */
#ifndef TUI_VIEWS_FUSION_FUSION_H
#define TUI_VIEWS_FUSION_FUSION_H

#include "features/fusion/fusion.h"
#include "features/sweep/spool.h"
#include "tui/ui.h"
#include "tui/widgets/table_view.h"

enum fusion_panel {
    FUSION_TABLE,
    FUSION_REASON,
    FUSION_BENEFITS,
    FUSION_PREDICTIONS,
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
    struct spool spool;      /* saved results, to decide again when --calls changes */
    struct table_view table; /* its selection follows the running case, until the user selects */
};

static inline struct fusion_state *fusion_of(const struct pane *pane)
{
    return pane->state;
}

/* Includes what has been measured so far, if its case is running. */
struct fusion_row fusion_row_at(const struct pane *pane, size_t index);

/* The measurement, or else the prediction if any record supports it. */
struct estimate fusion_estimate(const struct fusion *fusion);

struct table fusion_table_source(const struct pane *pane);

void fusion_draw_table(struct canvas canvas, const struct pane *pane);
void fusion_draw_reason(struct canvas canvas, const struct pane *pane);
void fusion_draw_benefits(struct canvas canvas, const struct pane *pane);
void fusion_draw_predictions(struct canvas canvas, const struct pane *pane);
void fusion_lay_out(struct rect room, size_t decisions, struct rect *places);

/* The time limit for a case, so that the view's default cases end in about half a minute. */
#define FUSION_DEFAULT_TIME "200ms"

#endif
