/* The newest vitals, where a worker can read them with no lock, even from a child process. */
#ifndef ENGINE_BEACON_H
#define ENGINE_BEACON_H

#include <stdatomic.h>

#include "machine/vitals.h"

enum { BEACON_WORDS = (sizeof(struct vitals) + sizeof(uint64_t) - 1) / sizeof(uint64_t) };

/* Zeroed means that nothing is known. */
struct beacon {
    _Atomic uint64_t sequence; /* odd while the words change */
    _Atomic uint64_t words[BEACON_WORDS];
};

/* From one thread at a time. */
void beacon_write(struct beacon *beacon, const struct vitals *vitals);
struct vitals beacon_read(const struct beacon *beacon);

#endif
