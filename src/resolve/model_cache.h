/* The models and adapters that have been read, so that the screen reads each only once. */
#ifndef RESOLVE_MODEL_CACHE_H
#define RESOLVE_MODEL_CACHE_H

#include "model/read/model_source.h"

/* Zeroed means empty. */
struct model_cache {
    struct cached_model *first;
};

/*
 * As model_source_load(), but it reads no file if it has read the same model and adapter before.
 * The caller gets copies, and calls adapter_free() even after a failure. A failed read is not
 * cached.
 */
bool model_cache_load(struct model_cache *cache, const struct model_words *words,
                      struct model *model, struct adapter *adapter, struct error *error);

/* Makes the next load of this model or adapter read its files again. NULL names nothing. */
void model_cache_forget(struct model_cache *cache, const char *name);

void model_cache_free(struct model_cache *cache);

#endif
