/* A monotonic clock that tests can replace. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

/* `now` gives nanoseconds. */
struct clock {
    int64_t (*now)(void *context);
    void *context;
    void (*wait)(void *context, int64_t ns); /* NULL to sleep */
};

extern const struct clock system_clock;

static inline int64_t clock_now(const struct clock *clock)
{
    return clock->now(clock->context);
}

/* The nanoseconds that one reading takes, or the clock's resolution if that is larger. */
double clock_cost(const struct clock *clock);

void clock_sleep(int64_t ns);
void clock_wait(const struct clock *clock, int64_t ns);

#endif
