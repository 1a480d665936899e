/* The progress bar. */
#ifndef TUI_WIDGETS_PROGRESS_H
#define TUI_WIDGETS_PROGRESS_H

#include "engine/case_queue.h"
#include "tui/canvas.h"

/* One row: a bar, the share done, the time left and, where it fits, the running case. */
void progress_draw(struct canvas canvas, struct case_progress progress);

#endif
