/* Warnings, kept to be read later. */
#ifndef TUI_LOG_H
#define TUI_LOG_H

#include <time.h>

#include "base/error.h"

enum { LOG_ENTRIES = 100 };

struct log_entry {
    time_t time;
    char text[sizeof(struct error) + 160];
};

/* Zeroed means empty. The oldest entries make room for new ones. */
struct log {
    size_t added, read;
    struct log_entry entries[LOG_ENTRIES];
};

/* A warning that repeats the last one only updates its time. */
__attribute__((format(printf, 2, 3))) void log_add(struct log *log, const char *format, ...);

/* Rewrites the entry that made `added` this number, if it is still kept. It keeps its time. */
__attribute__((format(printf, 3, 4))) void log_revise(struct log *log, size_t number,
                                                      const char *format, ...);

/* Age 0 is the newest. NULL beyond the oldest. */
const struct log_entry *log_at(const struct log *log, size_t age);

#endif
