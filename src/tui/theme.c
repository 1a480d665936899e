#include "tui/theme.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/sizes.h"
#include "base/text.h"

#define MAX_THEME_BYTES (64 * KIB)

/* The roles in order, then the background. */
static const char *const keys[STYLE_ROLE_COUNT + 1] = {
    "text",     "faint",    "border",   "title",    "accent",   "good",      "warning",  "bad",
    "variant1", "variant2", "variant3", "variant4", "variant5", "variant6",  "variant7", "variant8",
    "heat1",    "heat2",    "heat3",    "heat4",    "heat5",    "background"};

struct line {
    struct theme *theme;
    struct error fault;
};

static int take_setting(void *context, const char *section, const char *key, const char *value)
{
    (void)section;
    struct line *const line = context;
    size_t index;
    if (!text_choose(key, keys, COUNT_OF(keys), "role", &index, &line->fault))
        return false;
    struct theme *const theme = line->theme;
    return colour_parse(value ? value : "",
                        index < STYLE_ROLE_COUNT ? &theme->roles[index] : &theme->background,
                        &line->fault);
}

/* inih tells of the first bad line only, so it gets one line at a time. */
static void read_lines(FILE *file, const char *path, struct theme *theme,
                       struct theme_listener listener)
{
    char text[INI_MAX_LINE - 2];
    bool is_overflow = false;
    for (int number = 0; fgets(text, sizeof text, file); is_overflow = !strchr(text, '\n')) {
        if (is_overflow)
            continue;
        number++;
        struct line line = {theme, {"expected ROLE = COLOUR"}};
        if (ini_parse_string(text, take_setting, &line) == 0)
            continue;
        struct error warning;
        error_format(&warning, "%s:%d: %s", path, number, line.fault.message);
        listener.warn(listener.context, &warning);
    }
}

bool theme_read(const char *path, struct theme *theme, struct theme_listener listener,
                struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || (size_t)status.st_size > MAX_THEME_BYTES))
        return FAIL(error, "'%s' is no theme: give a text file of at most %zu KiB", path,
                    MAX_THEME_BYTES / KIB);
    FILE *const file = fopen(path, "re");
    if (!file)
        return FAIL(error, "cannot read the theme '%s' (%s): `loraprof list` names the themes",
                    path, strerror(errno));
    read_lines(file, path, theme, listener);
    fclose(file);
    return true;
}
