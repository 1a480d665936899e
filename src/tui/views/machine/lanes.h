/* Which sensors get a plot, and on what scale. */
#ifndef TUI_VIEWS_MACHINE_LANES_H
#define TUI_VIEWS_MACHINE_LANES_H

#include "report/remarks.h"
#include "tui/widgets/scale.h"

enum { MAX_LANES = 12 };

struct lane {
    const char *title;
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

#endif
