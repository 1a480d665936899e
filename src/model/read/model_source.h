/* From what a user types to a model and an adapter. */
#ifndef MODEL_READ_MODEL_SOURCE_H
#define MODEL_READ_MODEL_SOURCE_H

#include "model/adapter.h"

/* Each may be absent: NULL or empty, 0, false. */
struct model_words {
    const char *model;   /* a preset's name, or a path */
    const char *adapter; /* a path */
    const char *targets; /* in place of an adapter: names with commas, all-linear, or a pattern */
    size_t rank;         /* in place of the adapter's ranks; for targets, in place of 16 */
    double alpha;        /* in place of the adapter's scales; for targets, of twice the rank */
    bool rslora;         /* how `alpha` makes a scale */
};

/*
 * Reads configs, headers, and enough of each A and B to see that it is not all zeros. A model that
 * is not named is the one whose config.json lies beside the adapter, or else has no layers. Without
 * an adapter or targets, the adapter has no modules. Call adapter_free() after a success; a failure
 * leaves both zeroed.
 */
bool model_source_load(const struct model_words *words, struct model *model,
                       struct adapter *adapter, struct error *error);

#endif
