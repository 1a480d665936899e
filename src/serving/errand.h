#ifndef SERVING_ERRAND_H
#define SERVING_ERRAND_H

#include <stdbool.h>

/* How a long piece of work says what share of it is done, and learns whether to go on. */
struct errand {
    bool (*report)(void *context, double fraction);
    void *context;
};

static inline bool errand_goes_on(struct errand errand, double fraction)
{
    return errand.report(errand.context, fraction);
}

#endif
