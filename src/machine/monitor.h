/* Reads the sensors on a thread of its own, and gathers their readings case by case. */
#ifndef MACHINE_MONITOR_H
#define MACHINE_MONITOR_H

#include <sys/types.h>

#include "base/clock.h"
#include "base/error.h"
#include "machine/conditions.h"
#include "machine/readings.h"

enum { MONITOR_TICKS_PER_POLL = 10 };

struct monitor_config {
    const char *sysroot; /* "" for the real machine */
    const char *sensor;  /* the temperature sensor that the user named, or NULL */
    const struct clock *clock;
    size_t spans; /* how many cases can run at once */
    /* Followed by the readings, the sensor readings and span 0. Other spans follow the CPU they
     * begin on. */
    int cpu;
    bool reads_gpu;   /* loads NVML, which can take a second and wakes a sleeping card */
    bool follows_gpu; /* that too; and the sensor readings, the energy and the spans' heat are the
                         GPU's */
    /* Optional. Called after each tick and poll, monitor_open()'s too, with no lock held. */
    void (*listen)(void *context, const struct sensor_snapshot *sensors);
    void *context;
};

/* Every function but monitor_close() may be called from any thread. */
struct monitor;

/* Takes a first reading. Fails on a sysroot that is no folder, or an unknown named sensor. */
struct monitor *monitor_open(const struct monitor_config *config, struct error *error);

/*
 * Polls once a second on a thread of its own. It ticks between while a span is open, or while
 * there is a listener and a clock or energy to tell it of. Without it, tests call the next two.
 */
bool monitor_start(struct monitor *monitor, struct error *error);
void monitor_tick(
    struct monitor *monitor); /* the cheap sensors, for the sensor readings and the spans */
void monitor_poll(struct monitor *monitor); /* all of them, for the readings too */
void monitor_close(struct monitor *monitor);

/* These two never wait for a sensor. */
void monitor_read(struct monitor *monitor, struct machine_readings *readings);
struct conditions monitor_peek_span(struct monitor *monitor, size_t span);

/*
 * A span gathers the readings of one case. Each of these takes a fresh reading. To begin an open
 * span forgets what it has gathered; a pause keeps that, and leaves out all until it resumes.
 */
void monitor_begin_span(struct monitor *monitor, size_t span);
void monitor_pause_span(struct monitor *monitor, size_t span, bool is_paused);
struct conditions monitor_end_span(struct monitor *monitor, size_t span);

/* Until it ends, the span's resident bytes are this child's, in place of our own. */
void monitor_follow_child(struct monitor *monitor, size_t span, pid_t child);

#endif
