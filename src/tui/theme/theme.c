#include "tui/theme/theme.h"

#include "base/sizes.h"
#include "base/text.h"
#include "tui/theme/btop.h"

enum { THEME_FORMAT = 1 };

/* The roles in order, then the background. */
static const char *const keys[STYLE_ROLE_COUNT + 1] = {
    "text",     "faint",    "border",   "title",    "accent",   "good",      "warning",  "bad",
    "variant1", "variant2", "variant3", "variant4", "variant5", "variant6",  "variant7", "variant8",
    "heat1",    "heat2",    "heat3",    "heat4",    "heat5",    "background"};

static bool take_role(const struct ini_line *line, struct theme *theme, struct error *error)
{
    size_t index;
    return text_choose(line->key, keys, COUNT_OF(keys), "role", &index, error) &&
           colour_parse(line->value,
                        index < STYLE_ROLE_COUNT ? &theme->roles[index] : &theme->background,
                        error);
}

/* Our own lines are applied last, so that they can override a btop theme. */
static void take_lines(const struct ini_file *file, const char *path, struct theme *theme,
                       struct listener listener)
{
    struct btop_theme btop = {0};
    struct error fault;
    for (size_t i = 0; i < file->count; i++)
        if (btop_owns(&file->lines[i]) && !btop_take(&btop, &file->lines[i], &fault))
            ini_lines_warn(listener, path, i, fault.message);
    btop_apply(&btop, theme);
    for (size_t i = 0; i < file->count; i++) {
        const struct ini_line *const line = &file->lines[i];
        if (line->is_ignored || ini_lines_is_format(line) || btop_owns(line))
            continue;
        if (!line->key)
            ini_lines_warn(listener, path, i, "expected ROLE = COLOUR");
        else if (!take_role(line, theme, &fault))
            ini_lines_warn(listener, path, i, fault.message);
    }
}

bool theme_read(const char *path, struct theme *theme, struct listener listener,
                struct error *error)
{
    struct ini_file file;
    struct error cause;
    const bool is_read =
        ini_lines_read(path, &file, &cause) && ini_lines_check_format(&file, THEME_FORMAT, &cause);
    if (is_read)
        take_lines(&file, path, theme, listener);
    ini_lines_free(&file);
    return is_read || FAIL(error, "'%.300s' is no theme (%.100s): `loraprof list` names the themes",
                           path, cause.message);
}
