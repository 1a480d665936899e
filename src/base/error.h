#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

/* One line for the user, with no final stop, that names the cause and the fix. */
struct error {
    char message[512];
};

/* Control characters become '?', since messages quote what users and their files say. */
__attribute__((format(printf, 2, 3))) void error_format(struct error *error, const char *format,
                                                        ...);

/* Sets the message and yields false: `return FAIL(error, "...", ...);`. */
#define FAIL(error, ...) (error_format(error, __VA_ARGS__), false)

/* Hears of the faults that do not stop the work. */
struct listener {
    void (*warn)(void *context, const struct error *warning);
    void *context;
};

static inline void listener_warn(struct listener listener, const struct error *warning)
{
    listener.warn(listener.context, warning);
}

/* Sets that message, and errno to ENOMEM, by which callers tell it from a fault of the input. */
void error_out_of_memory(struct error *error);

/* Zeroed memory for free(), or NULL with an error. */
void *error_calloc(size_t bytes, struct error *error);

#endif
