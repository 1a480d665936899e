/*
 * What a view defines. To add one:
 * 1. Define a `struct view` in a file or folder under views/, and give it a row in views/views.c.
 * 2. `command` and `options` name the matching command, and give it `c` and `o`. Its options
 *    are in pane->form.options, whose address never changes; a field with `option` edits them.
 * 3. Keep the rest in `state_bytes` of zeroed memory at pane->state. `start` sets it up for the
 *    options, again after each change or `r`, and `stop` frees it before that and at the end.
 * 4. `cases` gives the cases. The session runs and logs them, calls `case_ended` after each,
 *    and keeps the running one in pane->snapshot. pane_draw_progress() shows how far they are.
 * 5. `lay_out` places the `panels`, which only read the pane. widgets/ has tables and charts, and
 *    format.h writes figures.
 * 6. `actions` feed the keys, the help and the footer, and may call ui_open_case(), ui_notify(),
 *    ui_warn() or prompt_open(). What a panel marks with canvas_mark() comes back to `click`.
 * 7. Give it a row in docs/screen.md. The tests then try it at every size.
 */
#ifndef TUI_VIEW_H
#define TUI_VIEW_H

#include "engine/case_source.h"
#include "options/line.h"
#include "tui/canvas.h"
#include "tui/format.h"

enum { MAX_VIEWS = 9, MAX_INNER_VIEWS = 3, MAX_PANELS = 12 };

struct notes;
struct pane;
struct printer;

struct action {
    const char *key_names; /* as the help shows them, and as input_next_key() reads them */
    const char *help;
    const char *footer; /* its name there, or NULL to leave it out */
    int rank;           /* from 0 to 9: a narrow footer drops the highest first */
    void (*run)(struct pane *pane, int key);
    bool (*applies)(const struct pane *pane); /* NULL for always */
    const char *keys;       /* all its keys, if `key_names` is not exactly that list */
    const char *footer_key; /* if it is not the first of `key_names` */
};

/* It has `draw`, or else `gather`. */
struct panel {
    void (*draw)(struct canvas canvas, const struct pane *pane); /* at any size */
    bool is_strip;                            /* it has no box, and cannot be zoomed */
    bool is_text;                             /* `f` zooms to it */
    bool (*applies)(const struct pane *pane); /* whether it can be zoomed now; NULL for always */
    void (*gather)(const struct pane *pane, struct notes *notes); /* they scroll while zoomed */
};

static inline bool panel_exists(const struct panel *panel)
{
    return panel->draw || panel->gather;
}

/* What `e` can save. */
struct export_kind {
    const char *name, *summary;
    bool (*write)(const struct pane *pane, struct exporter *exporter, struct error *error);
};

/* The status in the top line. */
struct badge {
    const char *word, *reason;
    unsigned style;
    struct quantity amount; /* of time sampled, or of cases */
};

struct term {
    const char *word, *meaning;
};

/* Every list ends in a zeroed entry. All but the first four members may be left out. */
struct view {
    char key; /* from '1' to '9' */
    const char *name;
    const struct panel *panels;
    /* Sets the place of each panel that there is room for. They are drawn in order. */
    void (*lay_out)(const struct pane *pane, struct rect room, struct rect *places);

    const char *command;         /* as "run" */
    unsigned options;            /* its FOR_ flag */
    const char *implied;         /* see struct form */
    const struct term *defaults; /* for display: defaults that differ from the option table */
    /* Adjusts the options that it inherits from another view, when it is first opened. */
    void (*adjust_inherited)(struct option_line *line, const struct options *inherited);
    /* Takes out of the options that it passes on those that suit only itself. */
    void (*adjust_passed_on)(const struct pane *pane, struct option_line *line);
    bool is_one_case; /* options with lists open the view that has `takes_lists` */
    bool takes_lists;
    bool keeps_own_options; /* it inherits from the first open view, and none inherits from it */

    size_t state_bytes;
    bool (*start)(struct pane *pane, struct error *error); /* the view then shows the error */
    void (*stop)(struct pane *pane);                       /* even if `start` failed */
    void (*update)(struct pane *pane);              /* after --calls, --watch or its data changes */
    struct case_source (*cases)(struct pane *pane); /* once after each start */
    void (*case_ended)(struct pane *pane, const struct case_result *result); /* after its `take` */
    void (*follow)(struct pane *pane);               /* after each change to pane->snapshot */
    struct badge (*status)(const struct pane *pane); /* if it measures without `cases` */
    bool has_own_watch;   /* its case source handles --watch, through `update` */
    bool runs_loads;      /* it runs ui->loads, but only while it is shown */
    bool follows_sensors; /* it is redrawn for new readings even while nothing is measured */

    const struct field *const *fields; /* see fields.h */
    const struct field *first_focus;
    const struct action *actions; /* they take precedence over the common ones */
    void (*click)(struct pane *pane, struct hit hit);
    struct export_kind own_export; /* a view with `cases` also gets the plots' exports */
    /* What `e` saves as Markdown: the command's report. It prints nothing without results. */
    void (*report)(const struct pane *pane, struct printer *printer);
    const struct term *glossary;                   /* for the help */
    const struct view *inner[MAX_INNER_VIEWS + 1]; /* the views that open from this one */
};

/* NULL if none of its inner views runs loads. */
static inline const struct view *view_of_loads_in(const struct view *view)
{
    const struct view *const *inner = view->inner;
    while (*inner && !(*inner)->runs_loads)
        inner++;
    return *inner;
}

/* In the order of their keys, up to a NULL. */
extern const struct view *const views[];

#endif
