/* What the Fusion view's files share. */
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
    struct spool spool; /* the results that a new --calls decides again */
    struct table_view table;
    bool is_steered; /* otherwise the selection follows the measuring */
};

static inline struct fusion_state *fusion_of(const struct pane *pane)
{
    return pane->state;
}

/* With what has been measured so far, if its case is running. */
struct fusion_row fusion_row_at(const struct pane *pane, size_t index);

/* The measurement, or until there is one, a prediction that is no guess. */
struct estimate fusion_estimate(const struct fusion *fusion);

/* Renews the predictions of the cases that have not been measured. */
void fusion_predict_rest(struct pane *pane);

struct table fusion_table_source(const struct pane *pane);

void fusion_draw_table(const struct canvas *canvas, const struct pane *pane);
void fusion_draw_reason(const struct canvas *canvas, const struct pane *pane);
void fusion_draw_benefits(const struct canvas *canvas, const struct pane *pane);
void fusion_draw_predictions(const struct canvas *canvas, const struct pane *pane);
void fusion_lay_out(struct rect room, size_t decisions, struct rect *places);

/* The cap on a case that lets the view's own spread of sizes end in half a minute or so. */
#define FUSION_SPREAD_TIME "200ms"

extern const struct action fusion_actions[];
void fusion_click(struct pane *pane, struct hit hit);

#endif
