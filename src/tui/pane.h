/*
 * A view that has been opened: its options, its state, and its queue of cases. A pane never changes
 * the rest of the screen: it returns an outcome, and ui.c applies it.
 */
#ifndef TUI_PANE_H
#define TUI_PANE_H

#include "engine/case_queue.h"
#include "features/live/plot_columns.h"
#include "features/live/plugin_builds.h"
#include "features/live/watch_log.h"
#include "report/case_columns.h"
#include "resolve/form.h"
#include "tui/view.h"

/* Dropping results that took longer than this needs a second key press. */
#define CONFIRM_AFTER_NS (30 * NS_PER_S)

/* It holds a snapshot, so keep it off the stack. */
struct pane {
    const struct view *view;
    struct ui *ui;             /* only for the view's own panels and keys */
    const struct form *common; /* the options that all views share */
    void *state;               /* the view's */
    struct form form;
    struct error fault; /* why the view could not start, or empty */

    struct pane *parent;          /* that opened it, and that Esc goes back to; or NULL */
    char inherited[4 * PATH_MAX]; /* the parent's options, when they were last taken */

    const struct field *focus;  /* or NULL */
    const struct panel *zoomed; /* or NULL */
    size_t first_note;          /* the scroll position of a zoomed panel of notes */

    struct case_source cases; /* the view's; zeroed if it measures nothing */
    struct case_queue queue;
    bool has_samples;                   /* in any case of this pass over the queue */
    bool is_exported;                   /* since the last case ended */
    struct plugin_builds plugin_builds; /* the plugins as they were at the last start or reload */
    struct watch_log watch_log;         /* since the start; only in a view of one case */

    /* Of the running case, or else the last. Until one begins, the result has no workload. */
    struct device_facts facts;
    struct sensor_traces sensors;
    struct snapshot snapshot;
};

/* Measuring that took over CONFIRM_AFTER_NS, and that a restart would drop. 0 for none. */
struct unsaved_work {
    size_t cases;       /* that have ended since the last export */
    int64_t running_ns; /* spent on the running case */
};

/* What a pane asks for in answer to new options. */
enum pane_outcome {
    PANE_NEEDS_SWEEP,   /* they make several cases, and the view shows one */
    PANE_NEEDS_UPDATE,  /* the results stay valid: call pane_update() */
    PANE_NEEDS_RESTART, /* stop its cases, and call pane_restart() */
};

/* It has no options until its first pane_restart(). */
struct pane *pane_open(const struct view *view, struct ui *ui, const struct form *common,
                       struct error *error);

/* None of its cases may be running. */
void pane_close(struct pane *pane);

/* `changed` names the option that the user has just set, or is NULL. */
enum pane_outcome pane_consider(const struct pane *pane, const struct form *form,
                                const char *changed);

/* These take ownership of the form. */
void pane_update(struct pane *pane, const struct form *form);
void pane_restart(struct pane *pane, const struct form *form);

struct unsaved_work pane_unsaved_work(const struct pane *pane);

/* True for the options that all views share: those for files and sensors. */
bool option_is_common(const char *name);

/* As it was typed, but for a URL's login; or NULL. */
const char *pane_option(const struct pane *pane, const char *name);

/* The command that repeats the view without the screen. For free(); NULL without memory. */
char *pane_command(const struct pane *pane);

/* One of its cases, for columns_of(). */
struct case_rows pane_case_rows(const struct pane *pane, const struct case_result *result);

static inline size_t pane_case_count(const struct pane *pane)
{
    return case_queue_total(&pane->queue);
}

static inline bool pane_has_work(const struct pane *pane)
{
    return case_queue_has_work(&pane->queue);
}

struct case_progress pane_progress(const struct pane *pane);
void pane_draw_progress(struct canvas canvas, const struct pane *pane);

/* True if --watch keeps a single case running. With several cases it repeats them instead. */
bool pane_is_watching(const struct pane *pane);

/* True for a view of one case with plugins, which measures again whenever one is rebuilt. */
bool pane_follows_plugins(const struct pane *pane);

/* Takes the bits from plugin_builds_rebuilt(). Stop its case first. */
void pane_reload_plugins(struct pane *pane, unsigned rebuilt);

/* Call it whenever pane->snapshot has changed. */
void pane_record_snapshot(struct pane *pane);

#endif
