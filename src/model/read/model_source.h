/* Loads the model and the adapter that the options name. */
#ifndef MODEL_READ_MODEL_SOURCE_H
#define MODEL_READ_MODEL_SOURCE_H

#include "model/adapter.h"

/* Each may be absent: NULL or empty, 0, false. */
struct model_words {
    const char *model;   /* a preset's name, or a path */
    const char *adapter; /* a path */
    const char *targets; /* instead of an adapter: names with commas, all-linear, or a regex */
    size_t rank;         /* overrides the adapter's ranks; for targets, the default is 16 */
    double alpha;        /* overrides the adapter's; for targets, the default is twice the rank */
    bool rslora;         /* the scale is alpha / sqrt(rank) */
};

/*
 * Reads configs, headers, and enough of each A and B to see that it is not all zeros. If no model
 * is named, it uses the config.json beside the adapter; failing that, the model has no layers.
 * Without an adapter or targets, the adapter has no modules. Call adapter_free() after a success. A
 * failure leaves both zeroed.
 */
bool model_source_load(const struct model_words *words, struct model *model,
                       struct adapter *adapter, struct error *error);

#endif
