/* Keeps one warning for each spell in which a case is disturbed, for as long as that lasts. */
#ifndef TUI_INCIDENT_H
#define TUI_INCIDENT_H

#include "engine/result.h"
#include "tui/log.h"

/* Zeroed means that there is none. */
struct incident {
    size_t entry; /* its number in the log */
    struct case_title title;
    int64_t elapsed_ns; /* of the case, when it was last seen */
    struct conditions worst;
};

/* Call it with each of a case's results, or only with its last. */
void incident_follow(struct incident *incident, struct log *log, const struct case_result *result);

#endif
