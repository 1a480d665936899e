/* The module of the user's adapter that a case stands for. */
#ifndef WORKLOADS_REAL_MODULE_H
#define WORKLOADS_REAL_MODULE_H

#include "model/adapter.h"

/* Fills `a`, which is rank x in, and `b`, which is out x rank. */
typedef bool factors_reader(const char *path, const struct adapter_module *module, float *a,
                            float *b, struct error *error);

/* Zeroed means none. It borrows nothing, since a case can outlive the options that made it. */
struct real_module {
    struct adapter_module module; /* the problem has its first outputs */
    factors_reader *read;         /* NULL where the adapter has no tensors */
    struct path file;
};

#endif
