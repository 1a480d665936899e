/* Converts btop's theme files to our styles. */
#ifndef TUI_THEME_BTOP_H
#define TUI_THEME_BTOP_H

#include "tui/theme/theme.h"

enum { BTOP_KEY_COUNT = 40 };

/* Zeroed means that nothing has been set. */
struct btop_theme {
    bool has_lines;
    struct colour colours[BTOP_KEY_COUNT];
};

/* True for a line such as `theme[main_fg]="#cc"`. */
bool btop_owns(const struct ini_line *line);

/* Unknown keys are accepted, since btop adds keys over time. */
bool btop_take(struct btop_theme *btop, const struct ini_line *line, struct error *error);

/* Colours that would be hard to read as text are moved away from the background. */
void btop_apply(const struct btop_theme *btop, struct theme *theme);

#endif
