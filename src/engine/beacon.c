#include "engine/beacon.h"

#include <math.h>
#include <sched.h>
#include <string.h>

void beacon_write(struct beacon *beacon, const struct vitals *vitals)
{
    uint64_t words[BEACON_WORDS] = {0};
    memcpy(words, vitals, sizeof *vitals);
    atomic_fetch_add(&beacon->sequence, 1);
    for (size_t i = 0; i < BEACON_WORDS; i++)
        atomic_store(&beacon->words[i], words[i]);
    atomic_fetch_add(&beacon->sequence, 1);
}

struct vitals beacon_read(const struct beacon *beacon)
{
    struct vitals vitals = {
        .celsius = NAN, .mhz = NAN, .joules = NAN, .battery_watts = NAN, .battery_wh = NAN};
    for (uint64_t sequence; (sequence = atomic_load(&beacon->sequence)) > 0; sched_yield()) {
        uint64_t words[BEACON_WORDS];
        for (size_t i = 0; i < BEACON_WORDS; i++)
            words[i] = atomic_load(&beacon->words[i]);
        if (sequence % 2 == 0 && atomic_load(&beacon->sequence) == sequence) {
            memcpy(&vitals, words, sizeof vitals);
            break;
        }
    }
    return vitals;
}
