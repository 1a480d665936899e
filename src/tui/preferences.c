#include "tui/preferences.h"

#include <string.h>

#include "base/text.h"
#include "tui/input.h"
#include "tui/theme/theme.h"
#include "tui/ui.h"

bool preferences_open(struct preferences *preferences, const struct startup *startup,
                      struct listener listener, struct error *error)
{
    const char *const choice = startup->options.theme;
    preferences->startup = startup;
    if (theme_load(choice, &preferences->theme, listener, error)) {
        text_copy(preferences->choice.text, sizeof preferences->choice.text, choice ? choice : "");
        preferences->first = preferences->choice;
        return true;
    }
    const size_t row = option_index("--theme");
    if (!startup->settings.line.given[row])
        return false;
    ini_lines_warn(listener, startup->path.text, startup->settings.line_index[row], error->message);
    return theme_load(NULL, &preferences->theme, listener, error);
}

void preferences_announce(struct ui *ui, struct error *failure)
{
    char words[sizeof(struct error)] = "";
    line_describe(&ui->preferences.startup->settings.line, FOR_RUN, words, sizeof words);
    if (*words && failure)
        text_append(failure->message, sizeof failure->message,
                    ". The saved settings add %s; --no-settings leaves them out", words);
    else if (*words && !*ui->notice.text)
        ui_notify(ui, "From the saved settings: %.400s", words);
}

struct cycle {
    size_t count;
    const char *choices[MAX_THEMES + 1];
    char names[MAX_THEMES][THEME_NAME_SIZE];
};

/* Returns the count if the theme is not listed. */
static size_t place_of(const struct cycle *cycle, const char *choice)
{
    size_t place = 0;
    while (place < cycle->count && strcmp(cycle->choices[place], *choice ? choice : "default") != 0)
        place++;
    return place;
}

/* Theme files are read again at each key, so that one can preview a theme while editing it. */
void preferences_switch_theme(struct pane *pane, int key)
{
    struct ui *const ui = pane->ui;
    struct preferences *const preferences = &ui->preferences;
    struct cycle cycle;
    cycle.count = theme_names(cycle.names, MAX_THEMES);
    for (size_t i = 0; i < cycle.count; i++)
        cycle.choices[i] = cycle.names[i];
    if (place_of(&cycle, preferences->first.text) == cycle.count)
        cycle.choices[cycle.count++] =
            *preferences->first.text ? preferences->first.text : "default";
    const size_t place =
        input_cycle(place_of(&cycle, preferences->choice.text), cycle.count, key == 't');

    /* An unreadable theme shows as the default, and the next key moves past it. */
    struct error error;
    text_copy(preferences->choice.text, sizeof preferences->choice.text, cycle.choices[place]);
    ui_notify(ui, "Theme %zu of %zu: %.300s. Ctrl-S saves it.", place + 1, cycle.count,
              preferences->choice.text);
    if (!theme_load(preferences->choice.text, &preferences->theme, ui_listener(ui), &error))
        ui_warn(ui, "%s", error.message);
    ui->wants_repaint = true;
}
