/* The user's adapter, and the module of it that a case stands for. */
#ifndef WORKLOADS_OPERANDS_REAL_MODULE_H
#define WORKLOADS_OPERANDS_REAL_MODULE_H

#include "model/adapter.h"

/* Zeroed means none. It borrows nothing, since a case can outlive the options that made it. */
struct real_module {
    bool is_named; /* the user gave an adapter, so a random one must not be judged for it */
    const char *cannot_merge; /* as in struct adapter */
    double alpha;             /* in place of the file's scales, or 0 */
    bool rslora;

    struct adapter_module module; /* the problem has its first outputs */
    bool has_tensors;             /* for the case; only then are the paths set */
    struct path file, base;       /* the base model's weights, or empty */
};

#endif
