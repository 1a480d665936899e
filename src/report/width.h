/* How wide a line of output may be. */
#ifndef REPORT_WIDTH_H
#define REPORT_WIDTH_H

#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>

/* The columns of the stream's terminal, or INT_MAX for a file or a pipe. */
static inline int width_of(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return INT_MAX;
    return size.ws_col > 0 ? size.ws_col : 80;
}

#endif
