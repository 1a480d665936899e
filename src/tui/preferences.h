/* The theme in force, and the settings that the screen starts with and saves. */
#ifndef TUI_PREFERENCES_H
#define TUI_PREFERENCES_H

#include "resolve/settings_file.h"
#include "tui/theme/theme.h"

struct pane;
struct ui;

/* Zeroed means the terminal's own colours, and nowhere to save. */
struct preferences {
    struct theme theme;
    struct path choice; /* the theme's name or path; empty for the default */
    struct path first;  /* the starting theme, which may not be a listed one */
    const struct startup *startup;
};

/* Loads the options' theme. A missing one is only a warning if the settings named it. */
bool preferences_open(struct preferences *preferences, const struct startup *startup,
                      struct listener listener, struct error *error);

/* Lists the saved settings that affect measuring: as a notice, or appended to `failure`. */
void preferences_announce(struct ui *ui, struct error *failure);

/* The next theme, or for 'T' the one before. */
void preferences_switch_theme(struct pane *pane, int key);

void preferences_offer_to_save(struct pane *pane, int key);

#endif
