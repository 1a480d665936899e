/* A view that has been opened: its options, its state, and how far its measuring has come. */
#ifndef TUI_PANE_H
#define TUI_PANE_H

#include "features/live/plot_columns.h"
#include "features/live/plugin_builds.h"
#include "features/live/watch_log.h"
#include "options/form.h"
#include "tui/case_queue.h"
#include "tui/view.h"

/* It holds a snapshot: keep it off the stack. */
struct pane {
    const struct view *view;
    struct ui *ui;
    void *state;
    struct form form;
    struct error fault; /* why the view could not start, or empty */

    const struct field *focus;  /* or NULL */
    const struct panel *zoomed; /* or NULL */
    size_t first_note;          /* in sight, of a zoomed panel */

    struct case_source cases; /* zeroed if it measures nothing */
    struct case_queue queue;
    bool is_exported; /* since the last case ended */

    struct plugin_builds
        plugin_builds;          /* its cases run the plugins as they were at its start or reload */
    struct watch_log watch_log; /* since its start, in a view of one case */

    /* Of the running case, or else the last. Until one begins, the result has no workload. */
    struct device_facts facts;
    struct sensor_traces sensors;
    struct snapshot snapshot;
};

/* It has no options until pane_take_line(). */
struct pane *pane_open(const struct view *view, struct ui *ui, struct error *error);
void pane_close(struct pane *pane);

/* These start the view again where that is needed, and change nothing if they fail. */
bool pane_take_line(struct pane *pane, const struct option_line *line, const char *insisted,
                    struct error *error);
bool pane_set_option(struct pane *pane, const char *name, const char *text, struct error *error);
bool pane_rerun(struct pane *pane, struct error *error);

/* Before another view takes the CPUs from it: a long case asks first. The pane may be NULL. */
bool pane_may_interrupt(struct pane *pane, struct error *error);

/* Turns a switch on or off. False, with a notice, if that is refused. */
bool pane_toggle_option(struct pane *pane, const char *name);

/* For notes_draw(). */
static inline const size_t *pane_scroll(const struct pane *pane)
{
    return pane->zoomed ? &pane->first_note : NULL;
}

/* As it was typed, or NULL. Files and sensors are the same for every view. */
const char *pane_option(const struct pane *pane, const char *name);

/* The command that repeats the view without the screen. For free(); NULL without memory. */
char *pane_command(const struct pane *pane);

size_t pane_case_count(const struct pane *pane);
struct sweep_progress pane_progress(const struct pane *pane);
bool pane_has_work(const struct pane *pane);

/* True where one case goes on for ever. Several are gone through again and again instead. */
bool pane_is_watching(const struct pane *pane);

/* A view of one case begins it again when a plugin has been rebuilt, and then returns true. */
bool pane_follows_plugins(const struct pane *pane);
bool pane_reload(struct pane *pane, int64_t now_ns);

/* For the session: the next case to run, and the news and the end of the one in pane->snapshot. */
bool pane_begin_case(struct pane *pane, struct case_spec *spec);
void pane_note_case(struct pane *pane);
void pane_end_case(struct pane *pane);

#endif
