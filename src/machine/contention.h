/* Who else wanted the CPU, as shares of the time between two polls. */
#ifndef MACHINE_CONTENTION_H
#define MACHINE_CONTENTION_H

#include <stdbool.h>
#include <stdint.h>

struct share {
    double value;       /* 0 to 1, or NaN */
    const char *source; /* or, while value is NaN, the reason */
};

/* Two cumulative counters as the last poll saw them. Zeroed before the first. */
struct share_counters {
    bool known;
    double part, whole;
};

struct share contention_steal(struct share_counters *last, const char *sysroot);
struct share contention_pressure(struct share_counters *last, const char *sysroot, int64_t now_ns);

#endif
