/* The Sweep view: many cases, as a heat map, line plots and a table. */
#ifndef TUI_VIEWS_SWEEP_SWEEP_H
#define TUI_VIEWS_SWEEP_SWEEP_H

#include "features/sweep/export_watcher.h"
#include "features/sweep/figure.h"
#include "features/sweep/order.h"
#include "features/sweep/spool.h"
#include "tui/ui.h"
#include "tui/widgets/table_view.h"

enum display { DISPLAY_MAP, DISPLAY_PLOTS, DISPLAY_TABLE, DISPLAY_COUNT };

enum sweep_panel {
    SWEEP_MAP,
    SWEEP_TABLE,
    SWEEP_FIRST_PLOT,
    SWEEP_SECOND_PLOT,
    SWEEP_FINDINGS,
    SWEEP_CELL,
    SWEEP_PROGRESS,
    SWEEP_HEADLINE,
    SWEEP_PANEL_COUNT
};

/* Panels read `results`. They use the spool or the file only for details of the selected case. */
struct sweep_state {
    struct sweep_results results;
    struct sweep_order order; /* the queue and the spool know a case by its turn */
    struct spool spool;
    struct plan saved_plan; /* the lists of a file */
    size_t restarts;        /* of the file, when it was last read */

    enum display display;
    enum figure metric;
    bool has_own_metric;          /* the user chose it, so it outlasts a restart */
    size_t variant;               /* an index into results.names, or FASTER_VARIANT */
    enum axis_name rows, columns; /* of the map; `rows` is AXIS_COUNT with one list or none */
    struct grid_index at; /* the selected case. It follows the measuring, until the user selects */

    struct table_view table;
    struct table_column table_columns[MAX_TABLE_COLUMNS];
    char filter[128];
};

static inline struct sweep_state *sweep_of(const struct pane *pane)
{
    return pane->state;
}

struct figure_basis sweep_basis(const struct pane *pane);
bool sweep_is_running(const struct pane *pane, size_t index);

static inline size_t sweep_selected(const struct sweep_state *sweep)
{
    return sweep_case_number(&sweep->results, &sweep->at);
}

/* AXIS_COUNT stands for no axis, and has one place. */
static inline size_t sweep_extent(const struct sweep_state *sweep, enum axis_name axis)
{
    return axis == AXIS_COUNT ? 1 : sweep->results.plan->axes[axis].count;
}

/* A value of one of the plan's lists. */
struct quantity sweep_label(const struct sweep_state *sweep, enum axis_name axis, size_t place);
void sweep_select(struct sweep_state *sweep, struct grid_index at);
void sweep_follow_table(struct sweep_state *sweep); /* after the table's selection has moved */

/* The map takes the two lists that vary fastest. One list is better read in the table. */
void sweep_choose_axes(struct sweep_state *sweep);

/* The overhead, or else the winner, unless the user has chosen a metric that the results have. */
void sweep_choose_metric(struct sweep_state *sweep);

static inline enum display sweep_usual_display(const struct sweep_state *sweep)
{
    return sweep->rows == AXIS_COUNT ? DISPLAY_TABLE : DISPLAY_MAP;
}

static inline bool sweep_shows_file(const struct pane *pane)
{
    return pane->view == &file_view;
}

/* Sorts and filters the table again, after a change to what its rows hold. */
void sweep_arrange(struct pane *pane);

/* Chooses the table's columns for the results, and gives it their rows. */
bool sweep_open_table(struct pane *pane, struct error *error);

unsigned sweep_winner_style(struct best_variant best);

void sweep_map(struct canvas canvas, const struct pane *pane);
void sweep_table(struct canvas canvas, const struct pane *pane);
void sweep_first_plot(struct canvas canvas, const struct pane *pane);
void sweep_second_plot(struct canvas canvas, const struct pane *pane);
void sweep_cell(struct canvas canvas, const struct pane *pane);
void sweep_source(struct canvas canvas, const struct pane *pane);

void sweep_print_report(const struct pane *pane, struct printer *printer);

extern const struct panel sweep_panels[];
void sweep_stop(struct pane *pane);
void sweep_place_panels(const struct pane *pane, struct rect room, struct rect *places);

/* The selected case in one line. */
struct formatted sweep_cell_line(const struct pane *pane);

struct sweep_layout {
    enum display display;
    int wanted_rows; /* inside the map or the table */
    bool has_plots;  /* some list holds numbers */
    bool has_headline;
};

/* The panels tile the room, but for the ones that the display leaves out. */
void sweep_lay_out(struct rect room, struct sweep_layout request, struct rect *places);

/* The axis that the plots run along, or AXIS_COUNT. */
enum axis_name sweep_plot_axis(const struct sweep_state *sweep);

/* Without lists, the view sweeps overheads over ranks and batches, with options of its own. */
void sweep_add_defaults(struct option_line *line, const struct options *inherited);
void sweep_remove_defaults(const struct pane *pane, struct option_line *line);
bool sweep_uses_defaults(const struct pane *pane);

bool sweep_has_two_axes(const struct pane *pane);

extern const struct field sweep_display_field, sweep_metric_field, sweep_variant_field;
extern const struct field *const sweep_fields[], *const sweep_choice_fields[];
extern const struct action sweep_actions[];
extern const struct term sweep_glossary[];
void sweep_click(struct pane *pane, struct hit hit);

#endif
