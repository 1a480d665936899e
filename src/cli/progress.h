/* Progress on standard error: a bar on a terminal, or else a line every few seconds. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "engine/case_queue.h"

struct progress {
    bool on_terminal, is_shown;
    int64_t shown_ns;
};

struct progress progress_start(void);
void progress_show(struct progress *progress, const struct case_progress *state);

/* For work that has no cases. */
void progress_show_stage(struct progress *progress, const char *stage, double fraction);

/* Call it before printing anything else. */
void progress_clear(struct progress *progress);

#endif
