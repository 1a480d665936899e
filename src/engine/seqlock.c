#include "engine/seqlock.h"

#include <math.h>
#include <sched.h>
#include <string.h>

void seqlock_write(struct seqlock *seqlock, const struct sensor_snapshot *sensors)
{
    uint64_t words[SEQLOCK_WORDS] = {0};
    memcpy(words, sensors, sizeof *sensors);
    atomic_fetch_add(&seqlock->sequence, 1);
    for (size_t i = 0; i < SEQLOCK_WORDS; i++)
        atomic_store(&seqlock->words[i], words[i]);
    atomic_fetch_add(&seqlock->sequence, 1);
}

struct sensor_snapshot seqlock_read(const struct seqlock *seqlock)
{
    struct sensor_snapshot sensors = {
        .celsius = NAN, .mhz = NAN, .joules = NAN, .battery_watts = NAN, .battery_wh = NAN};
    for (uint64_t sequence; (sequence = atomic_load(&seqlock->sequence)) > 0; sched_yield()) {
        uint64_t words[SEQLOCK_WORDS];
        for (size_t i = 0; i < SEQLOCK_WORDS; i++)
            words[i] = atomic_load(&seqlock->words[i]);
        if (sequence % 2 == 0 && atomic_load(&seqlock->sequence) == sequence) {
            memcpy(&sensors, words, sizeof sensors);
            break;
        }
    }
    return sensors;
}
