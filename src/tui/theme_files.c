#include "tui/theme_files.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define EXTENSION ".theme"

/* Only a build folder has config.status beside the program, or one level above a test. */
static bool runs_from_build_folder(void)
{
    char path[PATH_MAX + sizeof "/config.status"];
    if (!realpath("/proc/self/exe", path))
        return false;
    for (int level = 0; level < 2; level++) {
        char *const slash = strrchr(path, '/');
        if (!slash)
            break;
        text_copy(slash, sizeof "/config.status", "/config.status");
        if (access(path, F_OK) == 0)
            return true;
        *slash = '\0';
    }
    return false;
}

static const char *theme_folder(void)
{
    static const char *const installed = PKGDATADIR "/themes";
    return runs_from_build_folder() || access(installed, F_OK) != 0 ? SOURCE_DIR "/themes"
                                                                    : installed;
}

static bool has_extension(const char *name)
{
    const char *const dot = strrchr(name, '.');
    return dot && dot != name && strcmp(dot, EXTENSION) == 0;
}

size_t theme_names(char (*names)[THEME_NAME_SIZE], size_t capacity)
{
    struct dirent **entries = NULL;
    const int entry_count = scandir(theme_folder(), &entries, NULL, alphasort);
    size_t count = 0;
    for (int i = 0; i < entry_count; i++) {
        const char *const name = entries[i]->d_name;
        if (count < capacity && has_extension(name))
            text_format(names[count++], THEME_NAME_SIZE, "%.*s",
                        (int)(strlen(name) - strlen(EXTENSION)), name);
        free(entries[i]);
    }
    free(entries);
    return count;
}

static bool read_named(const char *name, struct theme *theme, struct theme_listener listener,
                       struct error *error)
{
    char names[MAX_THEMES][THEME_NAME_SIZE];
    const char *choices[MAX_THEMES];
    const size_t count = theme_names(names, MAX_THEMES);
    if (count == 0)
        return FAIL(error, "no themes are in " PKGDATADIR "/themes: run `make install`");
    for (size_t i = 0; i < count; i++)
        choices[i] = names[i];
    size_t index;
    if (!text_choose(name, choices, count, "theme", &index, error))
        return false;
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s" EXTENSION, theme_folder(), names[index]);
    return theme_read(path, theme, listener, error);
}

bool theme_load(const char *choice, struct theme *theme, struct theme_listener listener,
                struct error *error)
{
    *theme = (struct theme){0};
    struct error warning;
    if (!read_named("default", theme, listener, &warning))
        listener.warn(listener.context, &warning);
    if (!choice || strcmp(choice, "default") == 0)
        return true;
    return strchr(choice, '/') || has_extension(choice)
               ? theme_read(choice, theme, listener, error)
               : read_named(choice, theme, listener, error);
}
