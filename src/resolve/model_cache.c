#include "resolve/model_cache.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* What model_source_read() gave. A name that was not given is empty. */
struct cached_model {
    struct cached_model *next;
    struct path model_name, adapter_name;
    struct model model;
    struct adapter adapter;
};

static bool is_named(const struct path *kept, const char *name)
{
    return strcmp(kept->text, name ? name : "") == 0;
}

/* Returns the next entry. */
static struct cached_model *free_entry(struct cached_model *entry)
{
    struct cached_model *const next = entry->next;
    adapter_free(&entry->adapter);
    free(entry);
    return next;
}

static const struct cached_model *find_or_read(struct model_cache *cache,
                                               const struct model_words *words, struct error *error)
{
    for (const struct cached_model *entry = cache->first; entry; entry = entry->next)
        if (is_named(&entry->model_name, words->model) &&
            is_named(&entry->adapter_name, words->adapter))
            return entry;
    struct cached_model *const entry = error_calloc(sizeof *entry, error);
    if (!entry)
        return NULL;
    if (!model_source_read(words, &entry->model, &entry->adapter, error)) {
        free_entry(entry);
        return NULL;
    }
    text_copy(entry->model_name.text, PATH_MAX, words->model ? words->model : "");
    text_copy(entry->adapter_name.text, PATH_MAX, words->adapter ? words->adapter : "");
    entry->next = cache->first;
    return cache->first = entry;
}

bool model_cache_load(struct model_cache *cache, const struct model_words *words,
                      struct model *model, struct adapter *adapter, struct error *error)
{
    *adapter = (struct adapter){0};
    const struct cached_model *const entry =
        model_source_check(words, error) ? find_or_read(cache, words, error) : NULL;
    if (!entry)
        return false;
    *model = entry->model;
    return adapter_copy(&entry->adapter, adapter, error) &&
           model_source_apply(words, model, adapter, error);
}

void model_cache_forget(struct model_cache *cache, const char *name)
{
    for (struct cached_model **link = &cache->first; name && *link;) {
        if (is_named(&(*link)->model_name, name) || is_named(&(*link)->adapter_name, name))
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
