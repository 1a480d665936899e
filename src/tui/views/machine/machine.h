/* The Machine view: sensors, the roofline and findings. It measures no case itself. */
#ifndef TUI_VIEWS_MACHINE_MACHINE_H
#define TUI_VIEWS_MACHINE_MACHINE_H

#include "tui/ui.h"

struct machine_view {
    size_t variant_steps; /* from the primary variant to the plotted one */
    size_t first_finding; /* in sight */
};

static inline struct machine_view *machine_of(const struct pane *pane)
{
    return pane->state;
}

/* The row of the log's case whose latency is plotted and exported. */
size_t machine_variant(const struct pane *pane);
struct findings machine_findings(const struct pane *pane);

void machine_draw_history(const struct canvas *canvas, const struct pane *pane);
void machine_draw_roofline(const struct canvas *canvas, const struct pane *pane);
void machine_draw_system(const struct canvas *canvas, const struct pane *pane);
void machine_draw_findings(const struct canvas *canvas, const struct pane *pane);

/* What it would take to show everything at this width. */
int machine_system_height(const struct pane *pane, int width);

#endif
