/*
 * Reads the sensors on a thread of its own. A poll, once a second, reads them all. A tick, ten
 * times a second, reads only the cheap ones. A span collects the readings of one case.
 */
#ifndef MACHINE_MONITOR_H
#define MACHINE_MONITOR_H

#include <sys/types.h>

#include "base/clock.h"
#include "base/error.h"
#include "machine/conditions.h"
#include "machine/readings.h"

enum { MONITOR_TICKS_PER_POLL = 10 };

/* Of a rolling window, the open one included. */
enum { ROLLING_SLICES = 10 };

struct monitor_config {
    const char *sysroot; /* "" for the real machine */
    const char *sensor;  /* the temperature sensor that the user named, or NULL */
    const struct clock *clock;
    size_t spans; /* how many cases can run at once */
    /* The CPU that the readings and span 0 describe. Other spans use the CPU that they begin on. */
    int cpu;
    bool reads_gpu;   /* loads NVML, which can take a second and wakes a sleeping card */
    bool follows_gpu; /* also takes temperature, clock and energy from the GPU */
    /* Under other load a poll may then read every process, so no measuring thread should poll. */
    bool names_neighbours;

    /* Optional. Called after each tick and poll, monitor_open()'s too, with no lock held. */
    void (*listen)(void *context, const struct sensor_snapshot *sensors);
    void *context;
};

/* Every function but monitor_close() may be called from any thread. */
struct monitor;

/* Takes a first reading. Fails on a sysroot that is no folder, or an unknown named sensor. */
struct monitor *monitor_open(const struct monitor_config *config, struct error *error);

/*
 * Starts the thread. It ticks between polls only while a span is open, or while there is a listener
 * and a clock or energy reading to give it. Tests call the next two functions instead.
 */
bool monitor_start(struct monitor *monitor, struct error *error);
void monitor_tick(struct monitor *monitor);
void monitor_poll(struct monitor *monitor);
void monitor_close(struct monitor *monitor);

/* These two never wait for a sensor. */
void monitor_read(struct monitor *monitor, struct machine_readings *readings);
struct conditions monitor_peek_span(struct monitor *monitor, size_t span);

/*
 * Each of these takes a fresh reading. Beginning a span that is already open discards its readings.
 * A pause keeps them, and ignores new ones until the span resumes.
 */
void monitor_begin_span(struct monitor *monitor, size_t span);
void monitor_pause_span(struct monitor *monitor, size_t span, bool is_paused);
struct conditions monitor_end_span(struct monitor *monitor, size_t span);

/* Closes a slice of the span, which keeps only the readings of its last ROLLING_SLICES. */
void monitor_roll_span(struct monitor *monitor, size_t span);

/* While a span's case is preempted, its readings look for the program that does it. */
void monitor_note_preemption(struct monitor *monitor, size_t span, bool is_preempted);

/* Until the span ends, it records this child's resident memory instead of our own. */
void monitor_follow_child(struct monitor *monitor, size_t span, pid_t child);

#endif
