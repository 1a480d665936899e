/* The thermal guard: when to pause between rounds, and when to go on. */
#ifndef ENGINE_THERMAL_GUARD_H
#define ENGINE_THERMAL_GUARD_H

#include <stdbool.h>
#include <stdint.h>

/* Zeroed means no guard. */
struct guard_rules {
    double pause_c, resume_c;
    int64_t patience_ns; /* the longest that one pause lasts */
};

/* A case's pauses. Zeroed means none. */
struct cooling {
    bool is_on;
    bool gave_up;       /* a pause timed out, so some rounds ran hot */
    bool has_timed_out; /* it does not pause again until the machine has cooled */
    unsigned pauses;
    int64_t since_ns, left_ns; /* of this pause: its start, and the time until it gives up */
    int64_t total_ns;
    double celsius; /* the last reading */
};

/* Takes a reading, which is NaN if there is none, and returns whether to pause. */
bool guard_update(struct cooling *cooling, const struct guard_rules *rules, double celsius,
                  int64_t now_ns);

#endif
