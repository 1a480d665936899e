#include "model/read/hub_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "io/input_file.h"

bool hub_has_entry(const char *folder, const char *name)
{
    struct stat status;
    return lstat(path_join(folder, name).text, &status) == 0;
}

static bool find_main_snapshot(const char *folder, const char *snapshots, struct path *files)
{
    struct error ignored;
    char *const text =
        input_file_read_text(path_join(folder, "refs/main").text, NAME_MAX, &ignored);
    if (!text)
        return false;
    const char *const revision = text_trim(text);
    *files = path_join(snapshots, revision);
    const bool found = revision[0] && path_is_folder(files->text);
    free(text);
    return found;
}

size_t hub_count(const char *folder, bool (*is_wanted)(const char *path), struct path *last)
{
    DIR *const listing = opendir(folder);
    if (!listing)
        return 0;
    size_t count = 0;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const struct path path = path_join(folder, entry->d_name);
        if (entry->d_name[0] != '.' && is_wanted(path.text)) {
            *last = path;
            count++;
        }
    }
    closedir(listing);
    return count;
}

bool hub_resolve(const char *folder, struct path *files, struct error *error)
{
    const struct path snapshots = path_join(folder, "snapshots");
    if (access(folder, X_OK) != 0)
        return FAIL(error, "%s", strerror(errno));
    const bool has_own_files = hub_has_entry(folder, "config.json");
    if (!has_own_files && find_main_snapshot(folder, snapshots.text, files))
        return true;
    const size_t count = has_own_files ? 0 : hub_count(snapshots.text, path_is_folder, files);
    if (count > 1)
        return FAIL(error,
                    "refs/main names none of its %zu snapshots: give one of the folders in "
                    "snapshots/",
                    count);
    if (count == 0)
        text_copy(files->text, sizeof files->text, folder);
    return true;
}

/* Hugging Face's cache of models, as its own libraries find it. It need not exist. */
static struct path hub_cache(void)
{
    static const struct {
        const char *variable, *below;
    } places[] = {{"HF_HUB_CACHE", ""},
                  {"HUGGINGFACE_HUB_CACHE", ""},
                  {"HF_HOME", "hub"},
                  {"XDG_CACHE_HOME", "huggingface/hub"}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *const value = getenv(places[i].variable);
        if (value && value[0])
            return places[i].below[0] ? path_join(path_expand(value).text, places[i].below)
                                      : path_expand(value);
    }
    return path_expand("~/.cache/huggingface/hub");
}

bool hub_is_repository(const char *text)
{
    return strlen(text) < NAME_MAX &&
           fnmatch("[[:alnum:]]*([[:alnum:]_.-])/[[:alnum:]]*([[:alnum:]_.-])", text,
                   FNM_EXTMATCH) == 0;
}

/* The oldest repositories have no owner: bert-base-uncased. */
bool hub_locate(const char *word, struct path *path)
{
    const char *const slash = strchr(word, '/');
    struct stat status;
    text_copy(path->text, sizeof path->text, word);
    if (lstat(word, &status) == 0)
        return true;
    if (slash && !hub_is_repository(word))
        return false;
    struct path entry;
    text_format(entry.text, sizeof entry.text, "models--%.*s%s%s", (int)strcspn(word, "/"), word,
                slash ? "--" : "", slash ? slash + 1 : "");
    const struct path cached = path_join(hub_cache().text, entry.text);
    if (!path_is_folder(cached.text))
        return false;
    *path = cached;
    return true;
}

bool hub_refuse_absent(const char *repository, struct error *error)
{
    return FAIL(error,
                "No such file or directory, and it is not in the Hugging Face cache at %.100s: "
                "check the path, or fetch it with `hf download %s`",
                hub_cache().text, repository);
}

/* A cache folder is models--OWNER--NAME/snapshots/REVISION. */
static void name_folder(const char *folder, char *name, size_t size)
{
    struct path whole;
    if (!realpath(folder, whole.text))
        text_copy(whole.text, sizeof whole.text, folder);
    struct path above = path_folder(whole.text);
    if (strcmp(basename(above.text), "snapshots") == 0)
        whole = path_folder(above.text);
    const char *last = basename(whole.text);
    if (text_starts_with(last, "models--"))
        while (strstr(last, "--"))
            last = strstr(last, "--") + 2;
    text_copy(name, size, last);
}

void hub_name(const char *file, bool by_folder, char *name, size_t size)
{
    const char *const last = basename(file), *const dot = strrchr(last, '.');
    if (by_folder)
        name_folder(path_folder(file).text, name, size);
    else
        text_format(name, size, "%.*s",
                    (int)(dot && dot > last ? (size_t)(dot - last) : strlen(last)), last);
    text_sanitize(name);
}
