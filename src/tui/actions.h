/* Routes keys and clicks to the prompt, the dialog or the actions of the shown view. */
#ifndef TUI_ACTIONS_H
#define TUI_ACTIONS_H

#include "tui/ui.h"

enum { MAX_ACTIONS = 48 };

/* The actions that all views have, ending in a zeroed entry. */
extern const struct action frame_actions[];

/* A click on the footer presses the first key. */
int action_first_key(const struct action *action);
bool action_has_key(const struct action *action, int key);

/* The actions that apply now, by precedence: help, the view's own, then the common ones. */
struct action_list {
    size_t count;
    const struct action *actions[MAX_ACTIONS];
};

struct action_list actions_of(const struct pane *pane);

/* Gives the key to the prompt, the dialog, or else the first action that has it. */
void actions_press(struct ui *ui, int key);
void actions_click(struct ui *ui, struct hit hit);

/* Restarts the view. For a view that binds this to another key than `r`. */
void action_rerun(struct pane *pane, int key);

#endif
