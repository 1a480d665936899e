/* The load of each CPU: as meters, or where those do not fit, as a column each. */
#ifndef TUI_WIDGETS_CORES_H
#define TUI_WIDGETS_CORES_H

#include <sched.h>

#include "tui/canvas.h"

#define CORES_MARK "◆"

/* The rows that it would like at this width, up to `most`. */
int cores_height(const struct cpu_loads *loads, int width, int most);

/* Marks the workers' CPUs. Returns false if it drew no such mark. */
bool cores_draw(struct canvas canvas, const struct cpu_loads *loads, const cpu_set_t *workers);

#endif
