/* The Live view: one case, as it is measured. */
#ifndef TUI_VIEWS_LIVE_LIVE_H
#define TUI_VIEWS_LIVE_LIVE_H

#include "features/live/kept_cases.h"
#include "tui/ui.h"

struct live {
    size_t selected;                 /* a row of the table */
    const struct workload *workload; /* that it was selected for */
    bool shows_percentiles;
    struct kept_cases kept_cases;
};

static inline struct live *live_of(const struct pane *pane)
{
    return pane->state;
}

void live_variants(const struct canvas *canvas, const struct pane *pane);
void live_latency(const struct canvas *canvas, const struct pane *pane);
void live_percentiles(const struct canvas *canvas, const struct pane *pane);
void live_timeline(const struct canvas *canvas, const struct pane *pane);
void live_convergence(const struct canvas *canvas, const struct pane *pane);
void live_decision(const struct canvas *canvas, const struct pane *pane);
void live_machine(const struct canvas *canvas, const struct pane *pane);
void live_watch(const struct canvas *canvas, const struct pane *pane);
void live_builds(const struct canvas *canvas, const struct pane *pane);
void live_checks(const struct canvas *canvas, const struct pane *pane);

/* The lines that the checks take in a box of this width. */
int live_check_rows(const struct pane *pane, int width);

/* A line for each pinned case, or else one for the previous shape. */
void live_earlier(const struct canvas *canvas, const struct pane *pane);
int live_pin_count(const struct pane *pane);
void live_toggle_pin(struct pane *pane, int key);
void live_list_kept(struct pane *pane, int key);

bool live_shows_group_means(const struct case_result *result);

/* Says in an empty panel why there are no samples to plot. */
void live_no_samples(const struct canvas *canvas, const struct pane *pane);

/* The width of a column of variants' names. */
int live_name_width(const struct pane *pane);

static inline bool live_has_samples(const struct variant_result *variant)
{
    return !variant->failed && variant->samples > 0;
}

#endif
