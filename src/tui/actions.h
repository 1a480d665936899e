#ifndef TUI_ACTIONS_H
#define TUI_ACTIONS_H

#include "tui/ui.h"

enum { MAX_ACTIONS = 48 };

/* Those of every view, up to a zeroed entry. */
extern const struct action frame_actions[];

/* Those that apply now: the help's, then the view's own, then the rest of the frame's. */
struct action_list {
    size_t count;
    const struct action *actions[MAX_ACTIONS];
};

struct action_list actions_of(const struct pane *pane);

/* Gives the key to the prompt, the dialog, or else the first action that has it. */
void actions_press(struct ui *ui, int key);
void actions_click(struct ui *ui, struct hit hit);

/* Starts the view again: for one that gives `r` another meaning. */
void action_rerun(struct pane *pane, int key);

#endif
