/* A colour for each style, and the file that sets them. */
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

/* Changes the colours that the file sets, ours or btop's. Fails only if it cannot be read. */
bool theme_read(const char *path, struct theme *theme, struct listener listener,
                struct error *error);

#endif
