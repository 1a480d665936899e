#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

void error_format(struct error *error, const char *format, ...)
{
    /* Formatted into a copy, so that an argument may be the message that is being replaced. */
    struct error formatted;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
    va_end(arguments);
    text_sanitize(formatted.message);
    *error = formatted;
}

void error_out_of_memory(struct error *error)
{
    error_format(error, "out of memory: close other programs, or raise `ulimit -v`");
    errno = ENOMEM;
}

void *error_calloc(size_t bytes, struct error *error)
{
    void *const memory = calloc(1, bytes);
    if (!memory)
        error_out_of_memory(error);
    return memory;
}
