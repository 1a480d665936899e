#include "stats/trace.h"

void trace_add(struct trace *trace, double seconds, struct estimate reading)
{
    /* Point i is reading number i << halvings. The slot after those holds the newest reading. */
    size_t slot =
        (size_t)((trace->readings_seen + (UINT64_C(1) << trace->halvings) - 1) >> trace->halvings);
    if (slot == TRACE_POINTS) {
        slot /= 2;
        trace->halvings++;
        for (size_t i = 0; i < slot; i++)
            trace->points[i] = trace->points[2 * i];
    }
    trace->points[slot] = (struct trace_point){(float)seconds, (float)reading.value,
                                               (float)reading.low, (float)reading.high};
    trace->count = slot + 1;
    trace->readings_seen++;
}
