#ifndef TUI_THEME_FILES_H
#define TUI_THEME_FILES_H

#include "tui/theme.h"

enum { THEME_NAME_SIZE = 64, MAX_THEMES = 64 };

/* The themes that come with the program, in alphabetical order. Returns how many it stored. */
size_t theme_names(char (*names)[THEME_NAME_SIZE], size_t capacity);

/* `choice` is a name, a path, or NULL. The default theme gives whatever it leaves out. */
bool theme_load(const char *choice, struct theme *theme, struct theme_listener listener,
                struct error *error);

#endif
