#ifndef TUI_THEME_H
#define TUI_THEME_H

#include "tui/colour.h"
#include "tui/style.h"

/* Zeroed means the terminal's own colours throughout. */
struct theme {
    struct colour background;
    struct colour roles[STYLE_ROLE_COUNT];
};

/* Told of each line that was passed over, as "FILE:LINE: why". */
struct theme_listener {
    void (*warn)(void *context, const struct error *warning);
    void *context;
};

/* Changes the colours that the file sets. Fails only if the file cannot be read. */
bool theme_read(const char *path, struct theme *theme, struct theme_listener listener,
                struct error *error);

#endif
