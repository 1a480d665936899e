/* Error messages, which functions return to their callers instead of printing. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

/* One line for the user that names the cause and the fix. It has no final full stop. */
struct error {
    char message[512];
};

/* Control characters become '?', since messages quote what users and their files say. */
__attribute__((format(printf, 2, 3))) void error_format(struct error *error, const char *format,
                                                        ...);

/* Sets the message and yields false: `return FAIL(error, "...", ...);`. */
#define FAIL(error, ...) (error_format(error, __VA_ARGS__), false)

/* Receives warnings: problems that do not stop the work. */
struct listener {
    void (*warn)(void *context, const struct error *warning);
    void *context;
};

static inline void listener_warn(struct listener listener, const struct error *warning)
{
    listener.warn(listener.context, warning);
}

/* Also sets errno to ENOMEM, so that callers can tell this from bad input. */
void error_out_of_memory(struct error *error);

/* Zeroed memory for free(), or NULL with an error. */
void *error_calloc(size_t bytes, struct error *error);

#endif
