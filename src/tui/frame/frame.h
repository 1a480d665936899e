/* The header, fields and footer around every view. Each fills a canvas of any size. */
#ifndef TUI_FRAME_FRAME_H
#define TUI_FRAME_FRAME_H

#include "tui/ui.h"

/* The whole screen. */
void frame_draw(struct canvas canvas, struct ui *ui);

void frame_header(struct canvas canvas, const struct ui *ui);

/* Returns the rows that it took: none, one or two. */
int frame_fields(struct canvas canvas, const struct pane *pane);

#endif
