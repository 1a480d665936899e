/* Completes parsed options with what needs a file or a device: the model, plugins and the GPU. */
#ifndef RESOLVE_RESOLVE_H
#define RESOLVE_RESOLVE_H

#include "options/options.h"
#include "resolve/model_cache.h"

/* What earlier calls have read. Start it zeroed, and free it with model_cache_free(). */
struct resolve_cache {
    struct model_cache models;
    struct device_facts gpu; /* its processor is empty until the GPU has answered */
};

/*
 * The plan's sizes become those of the adapted layers, or else of the model's blocks, and its
 * ranks become the adapter's unless --rank was given. Its number type becomes that of the weights,
 * unless --dtype was given. Then the plan is checked.
 */
bool options_resolve(struct options *options, struct resolve_cache *cache, struct error *error);

/* Parses and resolves. Call options_free() even if it fails. `cache` may be NULL. */
bool options_from_words(unsigned command, const struct words *words, struct resolve_cache *cache,
                        struct options *options, struct error *error);

/* The same from the arguments after the command's name. */
bool options_from_argv(unsigned command, int argc, char *const *argv, struct options *options,
                       struct error *error);

/*
 * The length of the first path in a list of plugins. A path may hold commas, so this is the
 * longest start that names a file, or else the shortest that ends in ".so", or else all of it.
 */
size_t plugin_path_length(const char *list);

/* True for `check`, and for a screen that opens on it. Resolving then reads no file. */
bool options_ask_for_check(const struct options *options);

#endif
