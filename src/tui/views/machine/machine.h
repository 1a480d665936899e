/* The Machine view: sensors, the roofline and findings. It measures no case itself. */
#ifndef TUI_VIEWS_MACHINE_MACHINE_H
#define TUI_VIEWS_MACHINE_MACHINE_H

#include "report/remarks.h"
#include "tui/ui.h"
#include "tui/widgets/notes.h"
#include "tui/widgets/scale.h"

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

enum { MAX_LANES = 12 };

struct lane {
    const char *title;
    const char *meaning; /* in place of the gauge's source, or NULL */
    const struct gauge *gauge;
    struct scale scale;
    unsigned style;
    bool has_bands; /* it is the CPU's temperature */
};

struct lanes {
    size_t count;
    struct lane list[MAX_LANES];
};

/* The `most` highest-ranked sensors among those that have had a reading. */
struct lanes lanes_choose(const struct machine_readings *readings, size_t most);

/* Names the common sensors that have had no reading, each with its reason. */
struct remark lanes_unread(const struct machine_readings *readings);

/* A box in a tall room, and otherwise one line. */
int machine_cpus_height(const struct pane *pane, struct rect room);
void machine_draw_cpus(struct canvas canvas, const struct pane *pane);

void machine_draw_history(struct canvas canvas, const struct pane *pane);
void machine_draw_roofline(struct canvas canvas, const struct pane *pane);
void machine_gather_system(const struct pane *pane, struct notes *facts);
void machine_draw_findings(struct canvas canvas, const struct pane *pane);

#endif
