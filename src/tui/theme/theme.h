/* A colour for each style, and the theme files that set them. */
#ifndef TUI_THEME_THEME_H
#define TUI_THEME_THEME_H

#include "io/ini_lines.h"
#include "report/style.h"
#include "tui/theme/colour.h"

/* Zeroed means the terminal's own colours throughout. */
struct theme {
    struct colour background;
    struct colour roles[STYLE_ROLE_COUNT];
};

enum { THEME_NAME_SIZE = 64, MAX_THEMES = 256 };

/* The program's themes and the user's, in alphabetical order. Returns how many it stored. */
size_t theme_names(char (*names)[THEME_NAME_SIZE], size_t capacity);

bool theme_is_path(const char *choice);

/*
 * `choice` is a path, NULL, or a name: the user's first, then the program's, then btop's. The
 * default theme gives whatever it leaves out.
 */
bool theme_load(const char *choice, struct theme *theme, struct listener listener,
                struct error *error);

#endif
