/* Each view fills the canvas that it is given, whatever its size, and changes nothing else. */
#ifndef TUI_VIEWS_VIEWS_H
#define TUI_VIEWS_VIEWS_H

#include "tui/canvas.h"
#include "tui/ui.h"

/* The whole screen. */
void view_live(const struct canvas *canvas, const struct ui *ui);

void view_header(const struct canvas *canvas, const struct ui *ui);
void view_fields(const struct canvas *canvas, const struct ui *ui);
void view_variants(const struct canvas *canvas, const struct ui *ui);
void view_latency(const struct canvas *canvas, const struct ui *ui);
void view_timeline(const struct canvas *canvas, const struct ui *ui);
void view_convergence(const struct canvas *canvas, const struct ui *ui);
void view_decision(const struct canvas *canvas, const struct ui *ui);
void view_machine(const struct canvas *canvas, const struct ui *ui);
void view_footer(const struct canvas *canvas, const struct ui *ui);

/* Draws the open dialog, if any, over the middle of the screen. */
void view_dialog(const struct canvas *canvas, const struct ui *ui);

/* Says in an empty panel why there are no samples to plot. */
void view_no_samples(const struct canvas *canvas, const struct ui *ui);

/* The width of a column of variants' names. */
int view_name_width(const struct ui *ui);

static inline bool view_has_samples(const struct variant_result *variant)
{
    return !variant->failed && variant->samples > 0;
}

#endif
