#include "base/clock.h"

#include <math.h>
#include <time.h>

static int64_t monotonic_now(void *context)
{
    (void)context;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

const struct clock system_clock = {.now = monotonic_now};

double clock_cost(const struct clock *clock)
{
    enum { TRIALS = 5, STEPS = 32 };
    double cheapest = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        const int64_t start = clock_now(clock);
        int64_t last = start;
        for (int steps = 0; steps < STEPS;) {
            const int64_t now = clock_now(clock);
            steps += now != last;
            last = now;
        }
        cheapest = fmin(cheapest, (double)(last - start) / STEPS);
    }
    return cheapest;
}

void clock_sleep(int64_t ns)
{
    nanosleep(&(struct timespec){.tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S}, NULL);
}

void clock_wait(const struct clock *clock, int64_t ns)
{
    if (clock->wait)
        clock->wait(clock->context, ns);
    else
        clock_sleep(ns);
}
