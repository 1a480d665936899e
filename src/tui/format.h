/* Figures as every view writes them. base/units.h has those that commands print too. */
#ifndef TUI_FORMAT_H
#define TUI_FORMAT_H

#include "base/units.h"

struct quantity format_whole(double value);     /* 4096 */
struct quantity format_celsius(double celsius); /* 71°C */
struct quantity format_clock(double mhz);       /* 3.90 GHz */
struct quantity format_watts(double watts);     /* 12.3 W */
struct quantity format_change(double share);    /* +12.3% */
struct quantity format_tick(double share);      /* 12.3% */

#endif
