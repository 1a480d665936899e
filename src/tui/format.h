/* Figures as every view writes them. base/units.h has those that commands print too. */
#ifndef TUI_FORMAT_H
#define TUI_FORMAT_H

#include <time.h>

#include "report/wording.h"

struct formatted {
    char text[1024];
};

/* As printf() would write it, cut to fit. */
__attribute__((format(printf, 1, 2))) struct formatted formatted(const char *format, ...);

struct quantity format_whole(double value);      /* 4096 */
struct quantity format_celsius(double celsius);  /* 71°C */
struct quantity format_clock(double mhz);        /* 3.90 GHz */
struct quantity format_watts(double watts);      /* 12.3 W */
struct quantity format_change(double share);     /* +12.3% */
struct quantity format_tick(double share);       /* 12.3% */
struct quantity format_time_of_day(time_t time); /* 14:05:09 */

#endif
