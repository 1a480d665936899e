/* The power drawn over one stretch of steady work, from the sensors' readings. */
#ifndef ENGINE_WATTMETER_H
#define ENGINE_WATTMETER_H

#include <math.h>
#include <stdbool.h>

#include "machine/sensor_snapshot.h"
#include "stats/moments.h"

/* Of all that the meter covers, as a whole socket, and not above idle. NaN stands for unknown. */
struct energy {
    double watts, joules_per_call;
    double battery_hours; /* an estimate: a full battery, at the whole machine's draw */
};

#define UNKNOWN_ENERGY ((struct energy){NAN, NAN, NAN})

struct wattmeter {
    int64_t from_ns, lasts_ns;
    bool is_broken;
    struct wattmeter_mark {
        struct sensor_snapshot sensors;
        int64_t seen_ns; /* 0 until there is one */
        double calls;
    } first, last;
    struct moments battery_watts;
};

/* A battery's gauge lags and is smoothed, so on one the meter waits first, and lasts longer. */
struct wattmeter wattmeter_start(const struct sensor_snapshot *sensors, int64_t now_ns,
                                 int64_t lasts_ns);

/* Takes the calls made so far. Returns false once it has enough, or cannot measure. */
bool wattmeter_add(struct wattmeter *meter, const struct sensor_snapshot *sensors, int64_t now_ns,
                   double calls);

struct energy wattmeter_read(const struct wattmeter *meter);

#endif
