/* The Live view: one case, as it is measured. */
#ifndef TUI_VIEWS_LIVE_LIVE_H
#define TUI_VIEWS_LIVE_LIVE_H

#include "features/live/kept_cases.h"
#include "tui/ui.h"
#include "tui/widgets/table_view.h"

struct live {
    size_t selected;                 /* a row of the table */
    const struct workload *workload; /* that it was selected for */
    bool user_has_selected;          /* until then, the selection follows the answer */
    struct table_view sorting;       /* the table's order, without its rows */
    bool shows_percentiles;
    struct kept_cases kept_cases;
};

static inline struct live *live_of(const struct pane *pane)
{
    return pane->state;
}

enum live_panel {
    PANEL_VARIANTS,
    PANEL_LATENCY,
    PANEL_CONVERGENCE,
    PANEL_TIMELINE,
    PANEL_DECISION,
    PANEL_MACHINE,
    PANEL_WARNING,
    PANEL_EARLIER,
    PANEL_ANSWER,
    PANEL_BUILDS,
    PANEL_CHECKS,
    PANEL_COUNT
};

struct layout_request {
    int variant_rows;
    int warning_rows; /* 0 without a warning */
    bool watching;
    int check_rows;
    bool has_builds;
    int answer_rows;
};

/* The panels tile the room. One that does not fit is left as it is, or made empty. */
void layout_live(struct rect room, struct layout_request request, struct rect *panels);

void live_variants(struct canvas canvas, const struct pane *pane);
void live_select_row(struct pane *pane, int key);
void live_click(struct pane *pane, struct hit hit);
void live_latency(struct canvas canvas, const struct pane *pane);
void live_over_time(struct canvas canvas, const struct pane *pane);
void live_convergence(struct canvas canvas, const struct pane *pane);
void live_decision(struct canvas canvas, const struct pane *pane);
void live_machine(struct canvas canvas, const struct pane *pane);
void live_builds(struct canvas canvas, const struct pane *pane);
void live_checks(struct canvas canvas, const struct pane *pane);

/* The lines that the checks take in a box of this width. */
int live_check_rows(const struct pane *pane, int width);

/* A line for each pinned case, or else one for the previous shape. */
void live_earlier(struct canvas canvas, const struct pane *pane);
int live_pin_count(const struct pane *pane);
void live_toggle_pin(struct pane *pane, int key);
void live_list_kept(struct pane *pane, int key);

/* Says in an empty panel why there are no samples to plot. */
void live_no_samples(struct canvas canvas, const struct pane *pane);

/* The width of a column of variants' names. */
int live_name_width(const struct pane *pane);

static inline bool live_has_samples(const struct variant_result *variant)
{
    return !variant->failed && variant->samples > 0;
}

#endif
