#include "tui/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void log_add(struct log *log, const char *format, ...)
{
    struct log_entry entry = {.time = time(NULL)};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(entry.text, sizeof entry.text, format, arguments);
    va_end(arguments);
    const struct log_entry *const last = log_at(log, 0);
    log->added += !last || strcmp(last->text, entry.text) != 0;
    log->entries[(log->added - 1) % LOG_ENTRIES] = entry;
}

void log_revise(struct log *log, size_t number, const char *format, ...)
{
    if (!log_at(log, log->added - number))
        return;
    struct log_entry *const entry = &log->entries[(number - 1) % LOG_ENTRIES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(entry->text, sizeof entry->text, format, arguments);
    va_end(arguments);
}

const struct log_entry *log_at(const struct log *log, size_t age)
{
    return age < log->added && age < LOG_ENTRIES
               ? &log->entries[(log->added - 1 - age) % LOG_ENTRIES]
               : NULL;
}
