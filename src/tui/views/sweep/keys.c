#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "tui/actions.h"
#include "tui/input.h"
#include "tui/views/sweep/sweep.h"

static bool shows_table(const struct pane *pane)
{
    return pane->zoomed ? pane->zoomed == &pane->view->panels[SWEEP_TABLE]
                        : sweep_of(pane)->display == DISPLAY_TABLE;
}

static bool is_across_slices(const struct sweep_state *sweep, enum axis_name axis)
{
    return axis != sweep->rows && axis != sweep->columns && sweep_varies(&sweep->results, axis);
}

static bool has_slices(const struct pane *pane)
{
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++)
        if (is_across_slices(sweep_of(pane), axis))
            return true;
    return false;
}

static void select_by_user(struct sweep_state *sweep, struct grid_index at)
{
    sweep->table.user_has_selected = true;
    sweep_select(sweep, at);
}

static void move(struct pane *pane, int key)
{
    struct sweep_state *const sweep = sweep_of(pane);
    const bool is_left = key == INPUT_LEFT || key == 'h',
               is_right = key == INPUT_RIGHT || key == 'l';
    if (shows_table(pane) && !is_left && !is_right) {
        table_press(&sweep->table, key);
        sweep_follow_table(sweep);
        return;
    }
    const enum axis_name axis =
        is_left || is_right || sweep->rows == AXIS_COUNT ? sweep->columns : sweep->rows;
    struct grid_index at = sweep->at;
    if (is_left || is_right)
        key = is_left ? INPUT_UP : INPUT_DOWN;
    at.position[axis] = input_move(key, at.position[axis], sweep_extent(sweep, axis));
    select_by_user(sweep, at);
}

/* Counts through the axes that the map does not show, as an odometer does. */
static void step_slice(struct pane *pane, int key)
{
    struct sweep_state *const sweep = sweep_of(pane);
    struct grid_index at = sweep->at;
    for (enum axis_name axis = AXIS_COUNT; axis-- > 0;) {
        const size_t count = sweep_extent(sweep, axis);
        if (!is_across_slices(sweep, axis))
            continue;
        at.position[axis] = input_cycle(at.position[axis], count, key == ']');
        if (at.position[axis] != (key == ']' ? 0 : count - 1))
            break;
    }
    select_by_user(sweep, at);
}

static void open_case(struct pane *pane, int key)
{
    (void)key;
    struct sweep_state *const sweep = sweep_of(pane);
    struct case_spec spec;
    sweep->table.user_has_selected = true;
    sweep_spec(&sweep->results, &sweep->at, &spec);
    ui_open_case(pane->ui, spec.workload, &spec.problem, NULL);
    if (sweep_shows_file(pane) && pane->ui->shown != pane)
        ui_notify(pane->ui, "This is measured now, on this machine. 2 goes back to the file.");
}

static void step_choice(struct pane *pane, int key)
{
    const struct field *const field =
        tolower(key) == 'm' ? &sweep_metric_field : &sweep_variant_field;
    field_step(pane, tolower(key) == 'v' ? &sweep_display_field : field, islower(key));
}

static void swap_axes(struct pane *pane, int key)
{
    (void)key;
    struct sweep_state *const sweep = sweep_of(pane);
    const enum axis_name rows = sweep->rows;
    sweep->rows = sweep->columns;
    sweep->columns = rows;
}

static void show_table(struct pane *pane)
{
    if (!shows_table(pane)) {
        sweep_of(pane)->display = DISPLAY_TABLE;
        pane->zoomed = NULL;
    }
}

static void sort(struct pane *pane, int key)
{
    show_table(pane);
    move(pane, key);
}

static bool set_filter(struct pane *pane, const char *text, struct error *error)
{
    struct sweep_state *const sweep = sweep_of(pane);
    if (strlen(text) >= sizeof sweep->filter)
        return FAIL(error, "a filter takes %zu characters at most", sizeof sweep->filter - 1);
    if (!table_filter_parse(text, &sweep->table.source, &sweep->table.filter, error))
        return false;
    text_copy(sweep->filter, sizeof sweep->filter, text);
    sweep_arrange(pane);
    sweep->table.user_has_selected = true;
    return true;
}

static void ask_for_filter(struct pane *pane, int key)
{
    (void)key;
    struct prompt *const prompt = prompt_open(pane->ui, "Filter the table", set_filter);
    text_copy(prompt->typed, sizeof prompt->typed, sweep_of(pane)->filter);
    text_copy(prompt->hint, sizeof prompt->hint,
              "Words to look for, and tests of columns: merged rank>=16 median<2ms CV>5%. "
              "An empty line shows all.");
    show_table(pane);
}

static bool measures(const struct pane *pane)
{
    return !sweep_shows_file(pane);
}

static void rerun_case(struct pane *pane, int key)
{
    (void)key;
    struct sweep_state *const sweep = sweep_of(pane);
    sweep->table.user_has_selected = true;
    if (!case_queue_repeat(&pane->queue, sweep->order.turn_of_case[sweep_selected(sweep)]))
        ui_notify(pane->ui, "This case is still to be measured. R starts the whole sweep again.");
}

/* A click on the selected case opens it. */
void sweep_click(struct pane *pane, struct hit hit)
{
    struct sweep_state *const sweep = sweep_of(pane);
    const size_t selected = sweep_selected(sweep), columns = sweep_extent(sweep, sweep->columns);
    struct grid_index at = sweep->at;
    if (hit.kind == HIT_CELL) {
        at.position[sweep->columns] = hit.index % columns;
        if (sweep->rows != AXIS_COUNT)
            at.position[sweep->rows] = hit.index / columns;
        select_by_user(sweep, at);
    } else {
        table_click(&sweep->table, hit);
        sweep_follow_table(sweep);
    }
    if (hit.kind != HIT_HEADING && sweep_selected(sweep) == selected)
        open_case(pane, INPUT_ENTER);
}

const struct action sweep_actions[] = {
    {"Arrows h j k l", "Select a case; Page Up, Page Down, Home and End go farther", "Move", 7,
     move, .keys = INPUT_LIST_KEYS " Left Right h l"},
    {"Enter", "Measure the case in Live", "Open", 3, .run = open_case},
    {"v V", "Show the map, the plots or the table", "Display", 1, .run = step_choice},
    {"m M", "Choose what the map and the first plot show", "Metric", 1, .run = step_choice},
    {"n N", "Choose the variant whose figures are shown", "Variant", 6, .run = step_choice},
    {"x", "Swap the map's axes", "Swap", 8, swap_axes, .applies = sweep_has_two_axes},
    {"[ ]", "Step through the lists that are not on the map", "Slice", 2, step_slice,
     .applies = has_slices, .keys = "] [", .footer_key = "[ ]"},
    {"s S", "Sort the table by the next column, or in reverse", .run = sort},
    {"/", "Filter the table", .run = ask_for_filter},
    {"r", "Measure the selected case again", "Rerun", 6, rerun_case, .applies = measures},
    {"R", "Measure every case again", .run = action_rerun, .applies = measures},
    {.run = NULL},
};
