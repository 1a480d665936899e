/* The Check view, which the Model view or --merged opens: `loraprof check` on the screen. */
#ifndef TUI_VIEWS_CHECK_CHECK_H
#define TUI_VIEWS_CHECK_CHECK_H

#include "tui/ui.h"
#include "tui/widgets/notes.h"
#include "tui/widgets/table_view.h"

enum check_panel {
    CHECK_PANEL_MODULES,
    CHECK_PANEL_OUTPUTS,
    CHECK_PANEL_WAYS,
    CHECK_PANEL_DETAILS,
    CHECK_PANEL_ANSWER,
    CHECK_PANEL_PROGRESS,
    CHECK_PANEL_COUNT
};

struct check_state {
    bool lists_modules;      /* or else their kinds */
    struct table_view table; /* has no rows until a check has found modules */
    struct table_column columns[MAX_TABLE_COLUMNS];
};

static inline struct check_state *check_state_of(const struct pane *pane)
{
    return pane->state;
}

/* Checks the line's adapter, as ui_show_inner() does. Without one, the last check stays. */
bool check_view_show(struct pane *parent, const struct option_line *line, struct error *error);

/* The rows of each panel's text or table. A table of 0 is left out. */
struct check_layout {
    int answer, modules, outputs, ways, details;
    bool is_running;
};

void check_lay_out(struct rect room, struct check_layout rows, struct rect *places);

/* Call it when a check has ended, or `lists_modules` has changed. */
void check_fill_table(struct pane *pane);

void check_draw_modules(struct canvas canvas, const struct pane *pane);
void check_draw_outputs(struct canvas canvas, const struct pane *pane);
void check_draw_ways(struct canvas canvas, const struct pane *pane);

void check_gather_answer(const struct pane *pane, struct notes *notes);
void check_gather_details(const struct pane *pane, struct notes *notes);

/* `p`, `a`, `m` and `i` each ask for one of the check's files. */
void check_ask_for_path(struct pane *pane, int key);

extern const struct view check_view;

#endif
