#include "base/text.h"
#include "model/preset.h"
#include "tui/input.h"
#include "tui/views/load/load.h"
#include "tui/views/model/model.h"

static bool is_choosing(const struct pane *pane)
{
    return model_state_of(pane)->is_choosing;
}

static bool can_return(const struct pane *pane)
{
    return is_choosing(pane) && model_state_of(pane)->cost.line_count > 0;
}

static bool has_groups(const struct pane *pane)
{
    return model_shows_layers(pane) && model_state_of(pane)->cost.group_count > 1;
}

static void toggle_presets(struct pane *pane, int key)
{
    (void)key;
    model_state_of(pane)->is_choosing ^= true;
    pane->zoomed = NULL;
}

static void move(struct pane *pane, int key)
{
    struct model_state *const state = model_state_of(pane);
    if (state->is_choosing) {
        const struct table source = model_presets_table();
        table_press(&state->presets, &source, key);
    } else {
        const struct table source = model_layers_table(pane);
        table_press(&state->layers, &source, key);
    }
}

static bool take_model(struct pane *pane, const char *text, struct error *error)
{
    if (!*text)
        return true;
    if (!ui_set_option(pane, "--model", text, error))
        return false;
    model_state_of(pane)->is_choosing = false;
    return true;
}

static void take_preset(struct pane *pane, int key)
{
    (void)key;
    struct error error;
    if (!take_model(pane, preset_name(model_state_of(pane)->presets.selected), &error))
        ui_refuse(pane->ui, &error);
}

/* A trained adapter brings its own targets and ranks. */
static bool take_adapter(struct pane *pane, const char *text, struct error *error)
{
    if (!*text && !pane_option(pane, "--adapter"))
        return true;
    struct option_line line = form_line_with(&pane->form, "--adapter", *text ? text : NULL);
    line_set(&line, "--targets", NULL);
    line_set(&line, "--rank", NULL);
    return ui_set_options(pane, &line, "--adapter", error);
}

static void ask_for_path(struct pane *pane, int key)
{
    const bool is_model = key == 'p';
    const char *const adapter = pane_option(pane, "--adapter");
    struct prompt *const prompt =
        prompt_open(pane->ui, is_model ? "The model's path" : "The adapter's path",
                    is_model ? take_model : take_adapter);
    prompt->is_path = true;
    text_copy(prompt->hint, sizeof prompt->hint,
              is_model ? "A model's folder, its config.json, or a preset's name."
                       : "A PEFT folder, or a safetensors or GGUF file. With an empty line, the "
                         "targets and the rank describe the adapter.");
    if (!is_model && adapter)
        text_copy(prompt->typed, sizeof prompt->typed, adapter);
}

static void step_group(struct pane *pane, int key)
{
    struct model_state *const state = model_state_of(pane);
    state->group = input_cycle(state->group, state->cost.group_count, key == ']');
    state->is_group_chosen = true;
    pane->first_note = 0;
}

static void zoom_bars(struct pane *pane, int key)
{
    (void)key;
    const struct panel *const panels = pane->view->panels;
    if (pane->zoomed == &panels[MODEL_ADDED])
        pane->zoomed = NULL;
    else
        pane->zoomed = &panels[pane->zoomed == &panels[MODEL_TIME] ? MODEL_ADDED : MODEL_TIME];
}

static void open_layer(struct pane *pane, int key)
{
    (void)key;
    const struct model_state *const state = model_state_of(pane);
    if (state->layers.selected == state->cost.line_count) {
        ui_notify(pane->ui, "The total is a sum: choose a layer to open.");
        return;
    }
    const struct cost_line *const line = &state->cost.lines[state->layers.selected];
    struct case_spec spec = model_cost_case(&state->cost, state->group, line);
    if (!line->adapted)
        spec.problem.rank = state->cost.plan->axes[AXIS_RANK].values[0];
    if (spec.problem.out < line->out)
        ui_notify(pane->ui, "This is the slice that was timed: %zu of the %zu outputs.",
                  spec.problem.out, line->out);
    ui_open_case(pane->ui, spec.workload, &spec.problem, NULL);
}

static void open_load(struct pane *pane, int key)
{
    (void)key;
    struct error error;
    if (!load_view_show(pane, &model_state_of(pane)->load, &error))
        ui_refuse(pane->ui, &error);
}

/* The layers keep the model's order, with the total last. */
void model_click(struct pane *pane, struct hit hit)
{
    struct model_state *const state = model_state_of(pane);
    const bool shows_presets = state->is_choosing;
    const struct table source = shows_presets ? model_presets_table() : model_layers_table(pane);
    if (shows_presets && table_click(&state->presets, &source, hit))
        take_preset(pane, INPUT_ENTER);
    else if (!shows_presets && hit.kind == HIT_ROW && table_click(&state->layers, &source, hit))
        open_layer(pane, INPUT_ENTER);
}

const struct action model_actions[] = {
    {{INPUT_LIST_KEYS}, "Up Down k j", "Select a row", .run = move},
    {{INPUT_ENTER},
     "Enter",
     "Measure this preset",
     {"Enter", "Measure", 1},
     take_preset,
     is_choosing},
    {{INPUT_ENTER},
     "Enter",
     "Open the layer in Live",
     {"Enter", "Open", 2},
     open_layer,
     model_shows_layers},
    {{INPUT_ESCAPE, 'm'},
     "Esc",
     "Back to the layers",
     {"Esc", "Back", 1},
     toggle_presets,
     can_return},
    {{'L'},
     "L",
     "Serve a load of requests, for token latency",
     {"L", "Load", 1},
     open_load,
     model_shows_layers},
    {{'m'}, "m", "Choose another model", {"m", "Model", 1}, toggle_presets, model_shows_layers},
    {{'p'}, "p", "Type a model's path", {"p", "Path", 1}, ask_for_path, is_choosing},
    {{'p'}, "p", "Type a model's path", .run = ask_for_path},
    {{'a'}, "a", "Type an adapter's path", {"a", "Adapter", 1}, ask_for_path, is_choosing},
    {{'a'}, "a", "Type an adapter's path", {"a", "Adapter", 2}, .run = ask_for_path},
    {{']', '['},
     "[ ]",
     "Step through the tables of a list",
     {"[ ]", "Table", 2},
     step_group,
     has_groups},
    {{'b'},
     "b",
     "Zoom the bars of the time, then of the adapter's part",
     {"b", "Bars", 1},
     zoom_bars,
     model_shows_layers},
    {.run = NULL},
};
