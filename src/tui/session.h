/* Runs the screen's cases on the engine, and saves them. */
#ifndef TUI_SESSION_H
#define TUI_SESSION_H

#include "tui/ui.h"

struct session {
    struct ui *ui;
    struct engine *engine;
    struct exporter *const *logs; /* by format: those of --csv and --json, or NULL */
    bool is_unsaved;              /* a case has begun, and the logs do not have it */
    struct error lost_rows;       /* why a log last missed a case, or empty */
};

/* Replaces the running case by the one that the fields describe. */
void session_run(struct session *session);

/* Tells the engine whether to pause and to watch. */
void session_set_modes(const struct session *session);

/* Takes the engine's news into the screen's state. Returns true if there was any. */
bool session_read(struct session *session);

/* Takes the sensors' readings. Returns true if they are new. */
bool session_read_machine(const struct session *session);

/* Saves the table under a fresh name. Closes the export dialog, or has it say why not. */
void session_export(const struct session *session);

/* Logs a case that is still running as interrupted. */
void session_finish(struct session *session);

#endif
