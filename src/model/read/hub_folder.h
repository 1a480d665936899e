/* The folders in which models and adapters are downloaded. */
#ifndef MODEL_READ_HUB_FOLDER_H
#define MODEL_READ_HUB_FOLDER_H

#include "base/error.h"
#include "base/path.h"

/* True for a broken link too, so that reading it can say what is wrong. */
bool hub_holds(const char *folder, const char *name);

/* Counts the wanted entries that are not hidden, and gives the last of them. */
size_t hub_count(const char *folder, bool (*is_wanted)(const char *path), struct path *last);

/*
 * Where a folder's files are: for a Hugging Face cache folder, in the snapshot that refs/main
 * names or else in its only one; otherwise in the folder itself. The error names no path.
 */
bool hub_resolve(const char *folder, struct path *files, struct error *error);

/* What to call a file's contents: by its name or, if all such files share that, its folder's. */
void hub_name(const char *file, bool by_folder, char *name, size_t size);

#endif
