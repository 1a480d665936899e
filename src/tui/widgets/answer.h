/* The sentence that a view leads with. */
#ifndef TUI_WIDGETS_ANSWER_H
#define TUI_WIDGETS_ANSWER_H

#include "report/wording.h"
#include "tui/canvas.h"

/* At least the rows of a usual answer, so that the panels below hold still as it changes. */
int answer_height(const struct answer *answer, int width);

/* The hint, which may be empty, goes at the end of the last row if it fits. */
void answer_draw(struct canvas canvas, const struct answer *answer, const char *hint);

#endif
