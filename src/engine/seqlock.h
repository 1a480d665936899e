/* The newest sensor readings, for a worker or its child process to read with no lock. */
#ifndef ENGINE_SEQLOCK_H
#define ENGINE_SEQLOCK_H

#include <stdatomic.h>

#include "machine/sensor_snapshot.h"

enum { SEQLOCK_WORDS = (sizeof(struct sensor_snapshot) + sizeof(uint64_t) - 1) / sizeof(uint64_t) };

/* Zeroed means that nothing is known. */
struct seqlock {
    _Atomic uint64_t sequence; /* odd while the words change */
    _Atomic uint64_t words[SEQLOCK_WORDS];
};

/* From one thread at a time. */
void seqlock_write(struct seqlock *seqlock, const struct sensor_snapshot *sensors);
struct sensor_snapshot seqlock_read(const struct seqlock *seqlock);

#endif
