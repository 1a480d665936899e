#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void error_format(struct error *error, const char *format, ...)
{
    /* Formatted apart, so that an argument may be the message that it replaces. */
    struct error formatted;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
    va_end(arguments);
    text_disarm(formatted.message);
    *error = formatted;
}
