/* Runs one view's cases at a time on the engine, and logs them. */
#ifndef TUI_SESSION_SESSION_H
#define TUI_SESSION_SESSION_H

#include <sched.h>

#include "tui/session/load_runner.h"
#include "tui/ui.h"

/* Zero it first, and keep it off the stack. */
struct session {
    struct ui ui;
    struct worker_pool *pool;
    struct load_runner runner;
    bool was_check_shown;
    cpu_set_t cpus; /* that the process started with */

    int64_t logged_at; /* when the watched case was last logged, or else began */
    struct exporter *logs[EXPORT_FORMAT_COUNT]; /* of --csv and --json, for every case that ends */
    struct error lost_rows;                     /* why a write to one last failed, or empty */
};

/* Opens the engine, the first view and the logs. Call session_close() even if it fails. */
bool session_open(struct session *session, const struct options *options, struct error *error);

/* Logs the cases that are still running as interrupted. */
void session_finish(struct session *session);

/* Fails if a log has missed a case. */
bool session_close(struct session *session, struct error *error);

/* The engine is replaced when options ask for another device, other workers or other sensors. */
struct engine *session_engine(const struct session *session);

/* Starts, pauses and stops cases to match the screen's state. Call it after each key. */
void session_follow(struct session *session);

/* Takes the engine's news into the screen's state. Returns true if there was any. */
bool session_read(struct session *session);

/* Takes the sensors' readings. Returns true if they are new. */
bool session_read_machine(struct session *session);

#endif
