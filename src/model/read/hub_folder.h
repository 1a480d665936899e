/* Folders of downloaded models and adapters, including Hugging Face's cache. */
#ifndef MODEL_READ_HUB_FOLDER_H
#define MODEL_READ_HUB_FOLDER_H

#include "base/error.h"
#include "base/path.h"

/* Whether the folder has this entry. A broken link counts, so that reading it reports the cause. */
bool hub_has_entry(const char *folder, const char *name);

/* Counts the wanted entries that are not hidden, and gives the last of them. */
size_t hub_count(const char *folder, bool (*is_wanted)(const char *path), struct path *last);

/*
 * Where a folder's files are: for a Hugging Face cache folder, in the snapshot that refs/main
 * names or else in its only one; otherwise in the folder itself. The error names no path.
 */
bool hub_resolve(const char *folder, struct path *files, struct error *error);

/* Whether the text has the form OWNER/NAME. */
bool hub_is_repository(const char *text);

/* The path that a word stands for: itself if it exists, or else that repository in the cache. */
bool hub_locate(const char *word, struct path *path);

/* For a word that hub_locate() did not find. Returns false, and names no path. */
bool hub_refuse_absent(const char *repository, struct error *error);

/* A display name: the file's, or with `by_folder` its folder's, for names such as config.json. */
void hub_name(const char *file, bool by_folder, char *name, size_t size);

#endif
