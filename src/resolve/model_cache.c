#include "resolve/model_cache.h"

#include <stdlib.h>
#include <string.h>

enum { MODEL, ADAPTER, TARGETS, NAME_COUNT };

/* Loaded without a rank. */
struct cached_model {
    struct cached_model *next;
    char *names[NAME_COUNT]; /* "" for one that was not given */
    double alpha;
    bool rslora;
    struct model model;
    struct adapter adapter;
};

static const char *name_in(const struct model_words *words, size_t index)
{
    const char *const names[NAME_COUNT] = {words->model, words->adapter, words->targets};
    return names[index] ? names[index] : "";
}

static bool matches(const struct cached_model *entry, const struct model_words *words)
{
    for (size_t i = 0; i < NAME_COUNT; i++)
        if (strcmp(entry->names[i], name_in(words, i)) != 0)
            return false;
    return entry->alpha == words->alpha && entry->rslora == words->rslora;
}

static void *duplicate(const void *bytes, size_t size, struct error *error)
{
    void *const copy = error_calloc(size + 1, error);
    return copy && size > 0 ? memcpy(copy, bytes, size) : copy;
}

/* Returns the next entry. */
static struct cached_model *free_entry(struct cached_model *entry)
{
    struct cached_model *const next = entry->next;
    for (size_t i = 0; i < NAME_COUNT; i++)
        free(entry->names[i]);
    adapter_free(&entry->adapter);
    free(entry);
    return next;
}

static struct cached_model *add_entry(struct model_cache *cache, struct model_words words,
                                      struct error *error)
{
    struct cached_model *const entry = error_calloc(sizeof *entry, error);
    if (!entry)
        return NULL;
    *entry = (struct cached_model){cache->first, .alpha = words.alpha, .rslora = words.rslora};
    words.rank = 0;
    bool is_loaded = model_source_load(&words, &entry->model, &entry->adapter, error);
    for (size_t i = 0; is_loaded && i < NAME_COUNT; i++) {
        entry->names[i] = duplicate(name_in(&words, i), strlen(name_in(&words, i)), error);
        is_loaded = entry->names[i];
    }
    if (is_loaded)
        return cache->first = entry;
    free_entry(entry);
    return NULL;
}

/*
 * An adapter made from --targets has no rank to override, and its default alpha follows the rank.
 */
static void set_rank(struct adapter *adapter, const struct adapter *loaded,
                     const struct model_words *words)
{
    const bool has_default_alpha = adapter->is_untrained && words->alpha <= 0;
    adapter_override(adapter, words->rank,
                     has_default_alpha ? 2 * (double)words->rank : words->alpha, words->rslora);
    if (adapter->is_untrained)
        memcpy(adapter->assumed, loaded->assumed, sizeof adapter->assumed);
}

bool model_cache_load(struct model_cache *cache, const struct model_words *words,
                      struct model *model, struct adapter *adapter, struct error *error)
{
    const struct cached_model *entry = cache->first;
    while (entry && !matches(entry, words))
        entry = entry->next;
    entry = entry ? entry : add_entry(cache, *words, error);
    if (!entry)
        return false;
    const struct adapter *const loaded = &entry->adapter;
    *model = entry->model;
    *adapter = *loaded;
    adapter->modules =
        duplicate(loaded->modules, loaded->module_count * sizeof *loaded->modules, error);
    adapter->pairs = duplicate(loaded->pairs, loaded->pair_count * sizeof *loaded->pairs, error);
    if (!adapter->modules || !adapter->pairs) {
        adapter_free(adapter);
        return false;
    }
    if (words->rank > 0 && adapter->module_count > 0)
        set_rank(adapter, loaded, words);
    return true;
}

void model_cache_forget(struct model_cache *cache, const char *name)
{
    for (struct cached_model **link = &cache->first; name && *link;) {
        char *const *const names = (*link)->names;
        if (strcmp(names[MODEL], name) == 0 || strcmp(names[ADAPTER], name) == 0)
            *link = free_entry(*link);
        else
            link = &(*link)->next;
    }
}

void model_cache_free(struct model_cache *cache)
{
    while (cache->first)
        cache->first = free_entry(cache->first);
}
