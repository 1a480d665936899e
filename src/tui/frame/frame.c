#include "tui/frame/frame.h"

#include <string.h>

#include "tui/actions.h"
#include "tui/widgets/box.h"
#include "tui/widgets/notes.h"

/* A click on a box's title zooms it. */
static void draw_panel(struct canvas body, struct rect place, const struct pane *pane,
                       const struct panel *panel)
{
    const struct canvas part = canvas_part(body, place);
    if (part.width == 0)
        return;
    if (panel->gather) {
        struct notes notes;
        panel->gather(pane, &notes);
        notes_draw(part, &notes, pane->zoomed ? &pane->first_note : NULL);
    } else {
        panel->draw(part, pane);
    }
    for (int x = 0; x < part.width && !panel->is_strip; x++)
        if (canvas_hit(part, x, 0).kind == HIT_NOTHING)
            canvas_mark(part, (struct rect){x, 0, 1, 1}, HIT_PANEL,
                        (size_t)(panel - pane->view->panels));
}

static void draw_body(struct canvas body, const struct pane *pane)
{
    if (*pane->fault.message) {
        box_placeholder(body, pane->view->name, pane->fault.message);
    } else if (pane->zoomed) {
        draw_panel(body, canvas_rect(body), pane, pane->zoomed);
    } else if (body.width > 0) {
        struct rect places[MAX_PANELS] = {{0}};
        pane->view->lay_out(pane, canvas_rect(body), places);
        for (size_t i = 0; panel_exists(&pane->view->panels[i]); i++)
            draw_panel(body, places[i], pane, &pane->view->panels[i]);
    }
}

enum { GAP = 2, LAST_RANK = 9 };

static struct quantity key_of(const struct action *action)
{
    const char *const names = action->key_names;
    return action->footer_key ? quantity_format("%s", action->footer_key)
                              : quantity_format("%.*s", (int)strcspn(names, " "), names);
}

static int width_of(const struct action *action)
{
    return canvas_text_width(key_of(action).text) + 1 + canvas_text_width(action->footer) + GAP;
}

/* Chooses actions by rank, skipping those that do not fit. Rank 0 is always shown. */
static void choose_for_footer(const struct action_list *list, int room, bool *is_shown)
{
    for (int rank = 0; rank <= LAST_RANK; rank++) {
        for (size_t i = 0; i < list->count; i++) {
            const struct action *const action = list->actions[i];
            if (!action->footer || action->rank != rank || (rank > 0 && width_of(action) > room))
                continue;
            room -= width_of(action);
            is_shown[i] = true;
        }
    }
}

static void draw_footer(struct canvas canvas, const struct pane *pane)
{
    const struct action_list list = actions_of(pane);
    bool is_shown[MAX_ACTIONS] = {false};
    choose_for_footer(&list, canvas.width + 1, is_shown);
    int x = 1;
    for (size_t i = 0; i < list.count; i++) {
        const struct action *const action = list.actions[i];
        if (!is_shown[i])
            continue;
        canvas_mark(canvas, (struct rect){x, 0, width_of(action) - GAP, 1}, HIT_KEY,
                    (size_t)action_first_key(action));
        x = canvas_text(canvas, x, 0, STYLE_ACCENT | STYLE_BOLD, key_of(action).text);
        x = canvas_text(canvas, x + 1, 0, STYLE_TEXT, action->footer) + GAP;
    }
}

/* Just above the footer, over the panels and a dialog. */
static void draw_notice(struct canvas canvas, const struct notice *notice)
{
    const unsigned style = (notice->is_warning ? STYLE_WARNING : STYLE_ACCENT) | STYLE_REVERSE;
    const int height = paragraph_height(notice->text, canvas.width - 2);
    const struct canvas band = canvas_rows(canvas, int_max(0, canvas.height - 1 - height), height);
    for (int y = 0; y < band.height; y++)
        canvas_repeat(band, 0, y, band.width, style, ' ');
    const struct canvas inside = canvas_part(band, (struct rect){1, 0, band.width - 2, height});
    paragraph_draw(inside, 0, style, notice->text);
}

void frame_draw(struct canvas canvas, struct ui *ui)
{
    struct rect room = canvas_rect(canvas);
    canvas_clear(canvas);
    frame_header(canvas_part(canvas, rect_take_top(&room, 1)), ui);
    rect_take_top(&room, frame_fields(canvas_part(canvas, room), ui->shown));
    draw_footer(canvas_part(canvas, rect_take_bottom(&room, 1)), ui->shown);
    draw_body(canvas_part(canvas, room), ui->shown);

    if (ui->dialog.kind)
        ui->dialog.kind->draw(canvas, ui);
    draw_notice(canvas, &ui->notice);
    if (ui->prompt.accept)
        prompt_draw(canvas, &ui->prompt);
}
