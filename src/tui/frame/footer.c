#include "tui/frame/frame.h"

#include "tui/actions.h"

enum { GAP = 2, LAST_RANK = 9 };

static int width_of(const struct action *action)
{
    return canvas_text_width(action->footer.key) + 1 + canvas_text_width(action->footer.name) + GAP;
}

/* Chooses actions by rank, skipping those that do not fit. Rank 0 is always shown. */
static void choose(const struct action_list *list, int room, bool *is_shown)
{
    for (int rank = 0; rank <= LAST_RANK; rank++) {
        for (size_t i = 0; i < list->count; i++) {
            const struct action *const action = list->actions[i];
            if (!action->footer.key || action->footer.rank != rank ||
                (rank > 0 && width_of(action) > room))
                continue;
            room -= width_of(action);
            is_shown[i] = true;
        }
    }
}

void frame_footer(const struct canvas *canvas, const struct pane *pane)
{
    const struct action_list list = actions_of(pane);
    bool is_shown[MAX_ACTIONS] = {false};
    choose(&list, canvas->width + 1, is_shown);
    int x = 1;
    for (size_t i = 0; i < list.count; i++) {
        const struct action *const action = list.actions[i];
        if (!is_shown[i])
            continue;
        canvas_mark(canvas, (struct rect){x, 0, width_of(action) - GAP, 1}, HIT_KEY,
                    (size_t)action->keys[0]);
        x = canvas_text(canvas, x, 0, STYLE_ACCENT | STYLE_BOLD, action->footer.key);
        x = canvas_text(canvas, x + 1, 0, STYLE_TEXT, action->footer.name) + GAP;
    }
}
