/* The first error that any of several threads meets. */
#ifndef BASE_SHARED_ERROR_H
#define BASE_SHARED_ERROR_H

#include <stdatomic.h>

#include "base/error.h"

/* Zeroed means none. */
struct shared_error {
    atomic_bool has_failed;
    struct error error;
};

static inline void shared_error_set(struct shared_error *shared, const struct error *error)
{
    if (!atomic_exchange(&shared->has_failed, true))
        shared->error = *error;
}

/* Call it once the threads have finished. False if one has failed. */
static inline bool shared_error_check(const struct shared_error *shared, struct error *error)
{
    if (shared->has_failed)
        *error = shared->error;
    return !shared->has_failed;
}

#endif
