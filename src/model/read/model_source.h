/* Loads the model and the adapter that the options name. */
#ifndef MODEL_READ_MODEL_SOURCE_H
#define MODEL_READ_MODEL_SOURCE_H

#include "model/adapter.h"

/* Each may be absent: NULL or empty, 0, false. */
struct model_words {
    const char *model;   /* a preset's name, a path, or OWNER/NAME in Hugging Face's cache */
    const char *adapter; /* a path, or OWNER/NAME */
    const char *targets; /* instead of an adapter: names with commas, all-linear, or a regex */
    size_t rank;         /* overrides the adapter's ranks; for targets, the default is 16 */
    double alpha;        /* overrides the adapter's; for targets, the default is twice the rank */
    bool rslora;         /* the scale is alpha / sqrt(rank) */
};

/* Fails for words that contradict each other. */
bool model_source_check(const struct model_words *words, struct error *error);

/*
 * Reads the files of `words->model` and `words->adapter`: configs, headers, and enough of each A
 * and B to see that it is not all zeros. If no model is named, it uses the base that the adapter's
 * config names, or the model beside the adapter; failing that, the model has no layers. Call
 * adapter_free() even after a failure.
 */
bool model_source_read(const struct model_words *words, struct model *model,
                       struct adapter *adapter, struct error *error);

/* Applies the other words to what was read, and opens no file. */
bool model_source_apply(const struct model_words *words, const struct model *model,
                        struct adapter *adapter, struct error *error);

/* All three. With no adapter or targets, there are no modules. A failure leaves both zeroed. */
bool model_source_load(const struct model_words *words, struct model *model,
                       struct adapter *adapter, struct error *error);

#endif
