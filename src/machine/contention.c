#include "machine/contention.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "machine/sysfs.h"

/* Steal is the eighth figure. The guest times after it are already inside the first two. */
enum { CPU_TIME_FIELDS = 8 };

static struct share unknown(const char *reason)
{
    return (struct share){(double)NAN, reason};
}

static struct share advance(struct share_counters *last, double part, double whole,
                            const char *source)
{
    const struct share_counters before = *last;
    *last = (struct share_counters){.known = !isnan(part + whole), .part = part, .whole = whole};
    if (!last->known)
        return unknown("not reported by this kernel");
    if (!before.known)
        return unknown("waiting for a second reading");
    if (part < before.part || whole < before.whole)
        return unknown("the counter went backwards");
    if (whole == before.whole)
        return unknown("the counter stands still");
    return (struct share){fmin((part - before.part) / (whole - before.whole), 1), source};
}

struct share contention_steal(struct share_counters *last, const char *sysroot)
{
    char text[256];
    sysfs_text(sysroot, "proc/stat", text, sizeof text);
    const char *rest = text_starts_with(text, "cpu ") ? text + strlen("cpu ") : "";
    double ticks = 0, total = 0;
    for (int i = 0; i < CPU_TIME_FIELDS; i++) {
        ticks = sysfs_take_number(&rest);
        total += ticks;
    }
    return advance(last, ticks, total, "/proc/stat");
}

struct share contention_pressure(struct share_counters *last, const char *sysroot, int64_t now_ns)
{
    char text[256];
    sysfs_text(sysroot, "proc/pressure/cpu", text, sizeof text);
    const double stalled_us =
        text_starts_with(text, "some ") ? sysfs_field(text, "total=") : (double)NAN;
    return advance(last, stalled_us, (double)now_ns / NS_PER_US, "/proc/pressure/cpu");
}
