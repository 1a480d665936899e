#include "tui/theme/files.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/installation.h"
#include "base/save.h"
#include "base/sizes.h"
#include "base/text.h"

#define EXTENSION ".theme"

static bool has_extension(const char *name)
{
    const char *const dot = strrchr(name, '.');
    return dot && dot != name && strcmp(dot, EXTENSION) == 0;
}

bool theme_is_path(const char *choice)
{
    return strchr(choice, '/') || has_extension(choice);
}

enum { USERS, OURS, LISTED_FOLDERS, FOLDER_COUNT = LISTED_FOLDERS + 3 };

/* Folders after LISTED_FOLDERS are btop's. The path is empty if it needs a home and has none. */
static struct path folder_at(size_t index)
{
    static const char *const systems[] = {"/usr/local/share/btop/themes", "/usr/share/btop/themes"};
    struct path path = {""};
    struct error ignored;
    if (index == OURS)
        return installation_themes();
    if (index > LISTED_FOLDERS) {
        text_copy(path.text, sizeof path.text, systems[index - LISTED_FOLDERS - 1]);
    } else if (save_path(HOME_CONFIG, "themes", &path, &ignored) && index != USERS) {
        path.text[strlen(path.text) - strlen("loraprof/themes")] = '\0';
        text_append(path.text, sizeof path.text, "btop/themes");
    }
    return path;
}

struct catalogue {
    size_t count;
    struct entry {
        char name[THEME_NAME_SIZE];
        size_t folder;
    } entries[MAX_THEMES];
};

/* The first folder to have a name wins. */
static void add_entry(struct catalogue *catalogue, const char *file, size_t folder)
{
    if (!has_extension(file) || strlen(file) - strlen(EXTENSION) >= THEME_NAME_SIZE)
        return;
    struct entry entry = {.folder = folder};
    memcpy(entry.name, file, strlen(file) - strlen(EXTENSION));
    text_sanitize(entry.name);
    bool is_wanted = catalogue->count < MAX_THEMES && text_starts_with(file, entry.name);
    for (size_t i = 0; i < catalogue->count; i++)
        is_wanted &= strcmp(catalogue->entries[i].name, entry.name) != 0;
    if (is_wanted)
        catalogue->entries[catalogue->count++] = entry;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct entry *)left)->name, ((const struct entry *)right)->name);
}

static void list_folders(struct catalogue *catalogue, size_t folder_count)
{
    catalogue->count = 0;
    for (size_t folder = 0; folder < folder_count; folder++) {
        DIR *const files = opendir(folder_at(folder).text);
        if (!files)
            continue;
        for (const struct dirent *file; (file = readdir(files));)
            add_entry(catalogue, file->d_name, folder);
        closedir(files);
    }
    qsort(catalogue->entries, catalogue->count, sizeof *catalogue->entries, by_name);
}

size_t theme_names(char (*names)[THEME_NAME_SIZE], size_t capacity)
{
    struct catalogue catalogue;
    list_folders(&catalogue, LISTED_FOLDERS);
    const size_t count = size_min(catalogue.count, capacity);
    for (size_t i = 0; i < count; i++)
        text_copy(names[i], THEME_NAME_SIZE, catalogue.entries[i].name);
    return count;
}

static bool read_from(size_t folder, const char *name, struct theme *theme,
                      struct listener listener, struct error *error)
{
    struct path path = path_join(folder_at(folder).text, name);
    text_append(path.text, sizeof path.text, EXTENSION);
    return theme_read(path.text, theme, listener, error);
}

static bool read_named(const char *name, struct theme *theme, struct listener listener,
                       struct error *error)
{
    struct catalogue catalogue;
    list_folders(&catalogue, FOLDER_COUNT);
    if (catalogue.count == 0)
        return FAIL(error, "no themes are in %.200s: run `make install`", folder_at(OURS).text);
    const char *choices[MAX_THEMES];
    size_t index = catalogue.count;
    for (size_t i = 0; i < catalogue.count; i++) {
        choices[i] = catalogue.entries[i].name;
        index = strcmp(choices[i], name) == 0 ? i : index;
    }
    return (index < catalogue.count ||
            text_choose(name, choices, catalogue.count, "theme", &index, error)) &&
           read_from(catalogue.entries[index].folder, choices[index], theme, listener, error);
}

bool theme_load(const char *choice, struct theme *theme, struct listener listener,
                struct error *error)
{
    *theme = (struct theme){0};
    struct error warning;
    if (!read_from(OURS, "default", theme, listener, &warning))
        listener_warn(listener, &warning);
    if (choice && theme_is_path(choice))
        return theme_read(choice, theme, listener, error);
    return read_named(choice ? choice : "default", theme, listener, error) || !choice;
}
