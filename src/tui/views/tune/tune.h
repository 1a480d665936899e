/* The Tune view: searches for faster kernel settings. */
#ifndef TUI_VIEWS_TUNE_TUNE_H
#define TUI_VIEWS_TUNE_TUNE_H

#include "features/tune/tuner.h"
#include "tui/ui.h"
#include "tui/widgets/table_view.h"

enum tune_panel { TUNE_TRIAL, TUNE_LOG, TUNE_CASE, TUNE_ROOFLINE, TUNE_KEPT, TUNE_PANEL_COUNT };

struct tune_state {
    struct tuner tuner;
    struct case_source cases; /* the tuner's */
    bool is_on;               /* only a key turns it on */

    /* Copied from the last observed case, since the tuner drops them as it moves on. */
    struct case_title observed; /* or empty */
    struct observation observation;

    struct table_view table; /* of the log */
    bool user_has_selected;  /* otherwise the selection follows the newest step */
};

static inline struct tune_state *tune_of(const struct pane *pane)
{
    return pane->state;
}

/* Withdraws the running case, so that the tuner can give another in its place, or none. */
void tune_drop_case(struct pane *pane);

/* Call it when the log has grown. */
void tune_follow_log(struct pane *pane);
struct table tune_log_source(const struct pane *pane);

void tune_draw_trial(const struct canvas *canvas, const struct pane *pane);
void tune_draw_log(const struct canvas *canvas, const struct pane *pane);
void tune_draw_case(const struct canvas *canvas, const struct pane *pane);
void tune_draw_kept(const struct canvas *canvas, const struct pane *pane);
void tune_lay_out(const struct pane *pane, struct rect room, struct rect *places);

extern const struct action tune_actions[];
void tune_click(struct pane *pane, struct hit hit);

#endif
