/* Quantities for people to read: ASCII, three significant digits, and "unknown" for NaN. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

struct quantity {
    char text[32];
};

struct quantity units_number(double value);     /* 0.0123, 12.3, 1234 */
struct quantity units_ratio(double ratio);      /* 0.998, 1.025, 12.3: finer near 1 */
struct quantity units_count(double count);      /* 999, 12.3k, 4.56M */
struct quantity units_duration(double ns);      /* 71.0 us, 2.10 ms */
struct quantity units_bytes(double bytes);      /* 512 B, 64.0 MiB */
struct quantity units_joules(double joules);    /* 4.56 mJ */
struct quantity units_percent(double fraction); /* 1.6%, 240% */
struct quantity units_minutes(double ns);       /* 00:05, 1:02:03 */

#endif
