#include "tui/actions.h"

#include "base/sizes.h"
#include "tui/fields.h"
#include "tui/input.h"
#include "tui/widgets/notes.h"

static bool has_fields(const struct pane *pane)
{
    return pane->focus;
}

static bool measures(const struct pane *pane)
{
    return pane->view->cases;
}

static bool is_at_work(const struct pane *pane)
{
    return pane->ui->measuring && pane_has_work(pane->ui->measuring);
}

static bool is_paused(const struct pane *pane)
{
    return pane->ui->paused;
}

static bool has_exports(const struct pane *pane)
{
    return pane->view->own_export.write || pane->view->report;
}

static bool has_command(const struct pane *pane)
{
    return pane->view->command;
}

static void show_view(struct pane *pane, int key)
{
    for (size_t i = 0; views[i]; i++)
        if (views[i]->key == key)
            ui_show(pane->ui, i);
}

static void move_focus(struct pane *pane, int key)
{
    fields_move_focus(pane, key == INPUT_TAB || key == INPUT_RIGHT || key == 'l');
}

static void step_value(struct pane *pane, int key)
{
    if (!field_step(pane, pane->focus, key == '+'))
        prompt_for_field(pane, pane->focus, true);
}

static void ask_for_value(struct pane *pane, int key)
{
    (void)key;
    prompt_for_field(pane, pane->focus, false);
}

static void toggle_pause(struct pane *pane, int key)
{
    (void)key;
    struct ui *const ui = pane->ui;
    if (is_at_work(pane))
        ui->paused = !ui->paused;
    else
        ui_notify(ui, "Measuring has ended: r measures again.");
}

void action_rerun(struct pane *pane, int key)
{
    (void)key;
    struct error error;
    if (!ui_rerun(pane, &error))
        ui_refuse(pane->ui, &error);
}

static bool zooms(const struct pane *pane, const struct panel *panel, int key)
{
    return !*pane->fault.message && !panel->is_strip && (panel->is_text || key != 'f') &&
           (!panel->applies || panel->applies(pane));
}

/* NULL after the last. */
static const struct panel *next_to_zoom(const struct pane *pane, const struct panel *panel, int key)
{
    while (panel_exists(panel) && !zooms(pane, panel, key))
        panel++;
    return panel_exists(panel) ? panel : NULL;
}

static bool can_zoom(const struct pane *pane)
{
    return next_to_zoom(pane, pane->view->panels, 'z');
}

static void zoom_next(struct pane *pane, int key)
{
    const bool goes_on = pane->zoomed && (pane->zoomed->is_text || key != 'f');
    pane->zoomed = next_to_zoom(pane, goes_on ? pane->zoomed + 1 : pane->view->panels, key);
    pane->first_note = 0;
}

static bool has_zoomed_notes(const struct pane *pane)
{
    return !*pane->fault.message && pane->zoomed && pane->zoomed->gather;
}

static void scroll_notes(struct pane *pane, int key)
{
    struct notes notes;
    pane->zoomed->gather(pane, &notes);
    pane->first_note = input_move(key, pane->first_note, notes.count);
}

static void leave_zoom(struct pane *pane, int key)
{
    (void)key;
    pane->zoomed = NULL;
}

static void open_dialog(struct pane *pane, int key)
{
    static const struct {
        int key;
        const struct dialog_kind *kind;
    } dialogs[] = {{'?', &help_dialog},
                   {'e', &export_dialog},
                   {'c', &command_dialog},
                   {'o', &options_dialog},
                   {'!', &log_dialog}};
    for (size_t i = 0; i < COUNT_OF(dialogs); i++)
        if (dialogs[i].key == key)
            dialog_open(pane->ui, dialogs[i].kind);
}

static void search_options(struct pane *pane, int key)
{
    (void)key;
    dialog_search_options(pane->ui);
}

static void repaint(struct pane *pane, int key)
{
    (void)key;
    pane->ui->wants_repaint = true;
}

static void quit(struct pane *pane, int key)
{
    (void)key;
    pane->ui->wants_to_quit = true;
}

const struct action frame_actions[] = {
    {"?", "Show this help", "Help", 0, .run = open_dialog},
    {"1 2 …", "Show a view", .run = show_view, .keys = "1 2 3 4 5 6 7 8 9"},
    {"Tab Shift-Tab", "Choose a field", "Field", 1, move_focus, .applies = has_fields,
     .keys = "Tab Shift-Tab Left Right h l"},
    {"+ -", "Step the field's value up or down", "Change", 1, step_value, .applies = has_fields,
     .footer_key = "+/-"},
    {"=", "Type a value, a list or a range for the field", "Type", 2, ask_for_value,
     .applies = has_fields, .keys = "= Enter"},
    {"Space", "Pause or resume measuring", "Go on", 0, toggle_pause, .applies = is_paused},
    {"Space", "Pause or resume measuring", "Pause", 3, toggle_pause, .applies = is_at_work},
    {"Space", "Pause or resume measuring", .run = toggle_pause, .applies = measures},
    {"r", "Measure again, rereading any model or adapter", "Rerun", 4, action_rerun,
     .applies = measures},
    {"z f", "Zoom each panel in turn; f zooms only the panels of text", "Zoom", 5, zoom_next,
     .applies = can_zoom},
    {"o", "Set any option", "Options", 3, open_dialog, .applies = has_command},
    {"/", "Search the options", "Search", 6, search_options, .applies = has_command},
    {"c", "Show the shell command that repeats this view", "Command", 7, open_dialog,
     .applies = has_command},
    {"e", "Export as CSV, JSON or Markdown", "Export", 1, open_dialog, .applies = has_exports},
    {"t T", "Switch to the next theme, or the previous one", "Theme", 8,
     .run = preferences_switch_theme},
    {"Ctrl-S", "Save the theme and options as settings", .run = preferences_offer_to_save},
    {"!", "Read the warnings", "Warnings", 9, .run = open_dialog},
    {"Esc", "Close a dialog, a notice or the zoom", .run = leave_zoom},
    {"Ctrl-L", "Repaint the screen", .run = repaint},
    {"q", "Quit", "Quit", 0, .run = quit},
    {.run = NULL},
};

/* It takes precedence over a view's own use of these keys. */
static const struct action scroll_action = {"Up Down k j", "Scroll the text", .run = scroll_notes,
                                            .applies = has_zoomed_notes, .keys = INPUT_LIST_KEYS};

int action_first_key(const struct action *action)
{
    const char *names = action->keys ? action->keys : action->key_names;
    return input_next_key(&names);
}

bool action_has_key(const struct action *action, int key)
{
    for (const char *names = action->keys ? action->keys : action->key_names; *names;)
        if (input_next_key(&names) == key)
            return true;
    return false;
}

static const struct action *find(const struct action_list *list, int key)
{
    for (size_t i = 0; i < list->count; i++)
        if (action_has_key(list->actions[i], key))
            return list->actions[i];
    return NULL;
}

/* An action is left out if an earlier one has its first key. */
static void offer(struct action_list *list, const struct action *action, const struct pane *pane)
{
    if ((!action->applies || action->applies(pane)) && !find(list, action_first_key(action)))
        list->actions[list->count++] = action;
}

struct action_list actions_of(const struct pane *pane)
{
    const struct action *const own = *pane->fault.message ? NULL : pane->view->actions;
    struct action_list list = {1, {frame_actions}};
    offer(&list, &scroll_action, pane);
    for (const struct action *action = own; action && action->run; action++)
        offer(&list, action, pane);
    for (const struct action *action = frame_actions + 1; action->run; action++)
        offer(&list, action, pane);
    return list;
}

static void run_action(struct pane *pane, int key)
{
    const struct action_list list = actions_of(pane);
    const struct action *const action = find(&list, key);
    if (action)
        action->run(pane, key);
}

void actions_press(struct ui *ui, int key)
{
    ui->presses++;
    ui->notice.text[0] = '\0';
    if (key == INPUT_CTRL_L || (!ui->prompt.accept && !ui->dialog.kind))
        run_action(ui->shown, key);
    else if (ui->prompt.accept)
        prompt_press(ui, key);
    else
        dialog_press(ui, key);
}

/* A second click on a field asks for its value. */
static void click_field(struct pane *pane, size_t place)
{
    const struct field *const field = fields_shown(pane).fields[place];
    if (field == pane->focus)
        prompt_for_field(pane, field, false);
    pane->focus = field;
}

static void click_title(struct pane *pane, const struct panel *panel)
{
    pane->zoomed = pane->zoomed || !zooms(pane, panel, 'z') ? NULL : panel;
    pane->first_note = 0;
}

void actions_click(struct ui *ui, struct hit hit)
{
    struct pane *const pane = ui->shown;
    const bool is_covered = ui->prompt.accept || ui->dialog.kind;
    if (hit.kind == HIT_KEY || (is_covered && hit.kind == HIT_NOTHING)) {
        actions_press(ui, hit.kind == HIT_KEY ? (int)hit.index : INPUT_ESCAPE);
        return;
    }
    ui->presses++;
    ui->notice.text[0] = '\0';
    if (hit.kind == HIT_FIELD)
        click_field(pane, hit.index);
    else if (hit.kind == HIT_PANEL)
        click_title(pane, &pane->view->panels[hit.index]);
    else if (hit.kind == HIT_ROW && ui->prompt.accept)
        prompt_click(ui, hit.index);
    else if (hit.kind == HIT_ROW && ui->dialog.kind)
        dialog_click(ui, hit.index);
    else if (hit.kind >= HIT_ROW && pane->view->click)
        pane->view->click(pane, hit);
}
