/* The state of the whole screen. Keys change it, the session feeds it, and panels only read it. */
#ifndef TUI_UI_H
#define TUI_UI_H

#include "features/fusion/store.h"
#include "features/machine/machine_log.h"
#include "features/tune/store.h"
#include "tui/check_task.h"
#include "tui/dialogs/dialog.h"
#include "tui/dialogs/prompt.h"
#include "tui/incident.h"
#include "tui/load_series.h"
#include "tui/log.h"
#include "tui/pane.h"
#include "tui/preferences.h"

struct export_watcher;

/* Shown until the next key. */
struct notice {
    char text[sizeof(struct error)];
    bool is_warning;
};

/* Runs the cases: the session, or a mock in tests. */
struct ui_backend {
    void *context;

    /* Opens the engine and files for the common options and a view's own, which may be NULL. */
    bool (*prepare)(void *context, const struct options *common, const struct options *own,
                    struct error *error);

    /* Stops the pane's running cases, if any. */
    void (*abandon)(void *context, struct pane *pane);
};

struct ui {
    /* Set before ui_open(). */
    const struct options *options; /* of the command line */
    const struct device_facts *facts;
    size_t cpus; /* that the process may use */
    struct ui_backend backend;
    struct export_watcher *file; /* an export to show in place of the Sweep view, or NULL */

    struct resolve_cache cache;
    struct form common;            /* the options that hold for every view */
    struct pane *panes[MAX_VIEWS]; /* as in views[]; NULL until first shown */
    struct pane *check_pane;       /* likewise; it runs `check`, but only while it is shown */
    struct pane *choose_pane;      /* NULL until first shown */
    struct pane *shown;
    struct pane *measuring; /* whose cases run, or ran last; or NULL */
    bool paused, wants_repaint, wants_to_quit;
    uint64_t presses, asked_at; /* a count of key presses, and its value at the last confirmation */

    struct dialog dialog;
    struct prompt prompt; /* lies over the dialog */
    struct notice notice;
    struct log log;
    struct incident incident;
    struct preferences preferences;
    struct machine_readings machine;
    struct machine_log machine_log;
    struct load_series loads;
    struct check_task check;
    struct fusion_store fusion_store;
    struct tuning_store tuning_store; /* the session reads it as it opens */
};

extern const struct view file_view;

/* Shows the first view that the options ask for. Call ui_close() even if it fails. */
bool ui_open(struct ui *ui, struct error *error);
void ui_close(struct ui *ui);

/* The shown pane; or, if that view measures nothing, the pane that measured last. */
const struct pane *ui_leading_pane(const struct ui *ui);

/* Shows views[index]. The first time, it inherits the previous view's options. */
void ui_show(struct ui *ui, size_t index);

/* Shows the case in Live, with the shown view's options except `left_out` (which may be NULL). */
void ui_open_case(struct ui *ui, const struct workload *workload, const struct problem *problem,
                  const char *left_out);

/* Shows these options in the Sweep view. */
bool ui_open_sweep(struct ui *ui, const struct option_line *line, struct error *error);

/* While the first is true, poll with the second, which returns true if the file has changed. */
bool ui_follows_file(const struct ui *ui);
bool ui_read_file(struct ui *ui);

/* Poll with it while the check has a thread. Returns true if it had one. */
bool ui_read_check(struct ui *ui);

/* For a view that opens another. It has no options until ui_set_options(). */
struct pane *ui_new_pane(const struct view *view, struct ui *ui, struct error *error);

/*
 * These restart the view if they must, and change nothing if they fail. Where that would drop long
 * measurements they fail once, with a request to press the key again. `changed` names the option
 * that the user has just set, or is NULL. A model or an adapter that is set, or rerun, is read
 * anew.
 */
bool ui_set_options(struct pane *pane, const struct option_line *line, const char *changed,
                    struct error *error);
bool ui_set_option(struct pane *pane, const char *name, const char *text, struct error *error);
bool ui_rerun(struct pane *pane, struct error *error);

/*
 * Shows one of the parent's inner views, and opens `*inner` if that is NULL. If the line is NULL or
 * the same as last time, the view keeps its results, with any options that were set in it.
 */
bool ui_show_inner(struct pane *parent, struct pane **inner, const struct view *view,
                   const struct option_line *line, struct error *error);

/* For an inner view's Esc. */
bool ui_can_go_back(const struct pane *pane);
void ui_go_back(struct pane *pane, int key);

/* Turns a switch on or off. If that fails, it shows why and returns false. */
bool ui_toggle_option(struct pane *pane, const char *name);

/* Call it before another view takes the CPUs from this pane, which may be NULL. */
bool ui_may_interrupt(struct pane *pane, struct error *error);

/* Puts the pane's running cases, if any, back in its queue. */
void ui_stop_cases(struct pane *pane);

/* While the first is true, call the second every so often. It returns true after a reload. */
bool ui_follows_plugins(const struct ui *ui);
bool ui_reload_plugins(struct ui *ui, int64_t now_ns);

/*
 * Call it with each result of the measuring pane. It adds an ended case's failures and disturbances
 * to the warnings, and a single case's disturbances as they happen.
 */
void ui_log_problems(struct ui *ui, const struct case_result *result);

/* True if --csv or --json saves each case. */
bool ui_is_logging(const struct ui *ui);

/* Returns false, unless it was also called at the previous key press. */
bool ui_is_confirmed(struct ui *ui);

/* The pane whose cases should run now: the shown one, or else the one that has been running. */
struct pane *ui_pane_to_measure(const struct ui *ui);
bool ui_is_idle(const struct ui *ui);

/* Those on which cases run, or would. */
cpu_set_t ui_worker_cpus(const struct ui *ui);

/* A warning goes to the log as well. */
__attribute__((format(printf, 2, 3))) void ui_notify(struct ui *ui, const char *format, ...);
__attribute__((format(printf, 2, 3))) void ui_warn(struct ui *ui, const char *format, ...);

/* Passes each warning to ui_warn(). */
struct listener ui_listener(struct ui *ui);

/* Says why a key did nothing. */
void ui_refuse(struct ui *ui, const struct error *error);

#endif
