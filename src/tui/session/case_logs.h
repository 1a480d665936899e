/* The files of --csv and --json, which get every case that ends. */
#ifndef TUI_SESSION_CASE_LOGS_H
#define TUI_SESSION_CASE_LOGS_H

#include "report/case_columns.h"
#include "tui/ui.h"

/* Zeroed means that there are none. */
struct case_logs {
    struct exporter *files[EXPORT_FORMAT_COUNT];
    struct error lost_rows; /* why a write last failed, or empty */
};

/* Opens, replaces or closes files to match the options. On failure, that file is unchanged. */
bool case_logs_follow(struct case_logs *logs, struct ui *ui, const struct options *options,
                      struct error *error);

/* A failure is a warning on the screen. */
void case_logs_write(struct case_logs *logs, struct ui *ui, const struct case_rows *rows);

/* Fails if a file has missed a case. */
bool case_logs_close(struct case_logs *logs, struct error *error);

#endif
