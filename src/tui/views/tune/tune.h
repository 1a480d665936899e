/* The Tune view: searches for faster kernel settings. */
#ifndef TUI_VIEWS_TUNE_TUNE_H
#define TUI_VIEWS_TUNE_TUNE_H

#include "features/tune/tuner.h"
#include "tui/ui.h"
#include "tui/widgets/notes.h"
#include "tui/widgets/table_view.h"

enum tune_panel {
    TUNE_TRIAL,
    TUNE_LOG,
    TUNE_CASE,
    TUNE_ROOFLINE,
    TUNE_KEPT,
    TUNE_KNOBS,
    TUNE_ANSWER,
    TUNE_PANEL_COUNT
};

struct tune_state {
    struct tuner tuner;
    struct case_source cases; /* the tuner's */
    bool is_on;               /* only a key turns it on */

    /* Copied from the last observed case, since the tuner drops them as it moves on. */
    struct case_title observed; /* or empty */
    struct observation observation;

    struct table_view table; /* of the log; it follows the newest step, until the user selects */
};

static inline struct tune_state *tune_of(const struct pane *pane)
{
    return pane->state;
}

/* Call it when the log has grown. */
void tune_follow_log(struct pane *pane);

/* The running case's gain in this row over row 0. Unknown in its first rounds. */
struct estimate tune_running_gain(const struct pane *pane, size_t row);

void tune_gather_answer(const struct pane *pane, struct notes *notes);

void tune_draw_knobs(struct canvas canvas, const struct pane *pane);
void tune_draw_trial(struct canvas canvas, const struct pane *pane);
void tune_draw_log(struct canvas canvas, const struct pane *pane);
void tune_draw_case(struct canvas canvas, const struct pane *pane);
void tune_draw_kept(struct canvas canvas, const struct pane *pane);

struct tune_layout {
    int answer_rows;
    bool has_log;
};

void tune_lay_out(struct rect room, struct tune_layout request, struct rect *places);

#endif
