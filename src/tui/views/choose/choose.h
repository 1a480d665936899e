/* The Choose view, which the Model view opens: `loraprof model --choose` on the screen. */
#ifndef TUI_VIEWS_CHOOSE_CHOOSE_H
#define TUI_VIEWS_CHOOSE_CHOOSE_H

#include "features/choose/report.h"
#include "tui/ui.h"
#include "tui/widgets/notes.h"
#include "tui/widgets/table_view.h"

struct choose_state {
    struct chooser chooser;
    struct table_view table; /* keeps the selection and the sorting */
};

static inline struct choose_state *choose_state_of(const struct pane *pane)
{
    return pane->state;
}

/* Shows the table for the line, as ui_show_inner() does. */
bool choose_view_show(struct pane *parent, const struct option_line *line, struct error *error);

/* Until the user selects one, it is the best so far, or else the first. */
const struct adapter_choice *choose_selected(const struct pane *pane);

void choose_gather_answer(const struct pane *pane, struct notes *notes);
void choose_gather_details(const struct pane *pane, struct notes *notes);

extern const struct view choose_view;

#endif
