#ifndef TUI_ACTIONS_H
#define TUI_ACTIONS_H

#include "tui/ui.h"

/* One table feeds the keys, the help and the footer. */
struct action {
    int keys[12];          /* up to the first 0 */
    const char *key_names; /* for the help */
    const char *help;
    struct {
        const char *key, *name; /* NULL to leave the action out */
        int rank;               /* a narrow footer drops the highest first */
    } footer;
    enum request (*run)(struct ui *ui, int key);
    enum request request; /* where there is nothing to run */
};

extern const struct action actions[];
extern const size_t action_count;

/* Gives the key to the open dialog, or else to its action. */
enum request actions_press(struct ui *ui, int key);

#endif
