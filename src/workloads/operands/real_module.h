/* The user's adapter, and the module of it that a case stands for. */
#ifndef WORKLOADS_OPERANDS_REAL_MODULE_H
#define WORKLOADS_OPERANDS_REAL_MODULE_H

#include "model/adapter.h"

/* How to read an adapter's file. The readers lie above this folder. */
struct adapter_reader {
    /* Fills `a`, which is rank x in, and `b`, which is out x rank. */
    bool (*read_factors)(const char *path, const struct adapter_module *module, float *a, float *b,
                         struct error *error);

    /* For `adapter->pairs`, with the file's own scales. Call adapter_free() after a success. */
    bool (*list_pairs)(const char *path, struct adapter *adapter, struct error *error);
};

/* Zeroed means none. It borrows nothing, since a case can outlive the options that made it. */
struct real_module {
    bool is_named; /* the user gave an adapter, so a random one must not be judged for it */
    const char *cannot_merge; /* as in struct adapter */
    double alpha;             /* in place of the file's scales, or 0 */
    bool rslora;

    struct adapter_module module;        /* the problem has its first outputs */
    const struct adapter_reader *reader; /* NULL where the adapter has no tensors for the case */
    struct path file;
};

#endif
