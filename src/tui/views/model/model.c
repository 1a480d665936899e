#include "tui/views/model/model.h"

#include <stdlib.h>

#include "base/sizes.h"
#include "base/text.h"
#include "features/cost/columns.h"
#include "features/cost/table.h"
#include "model/preset.h"
#include "report/wording.h"
#include "tui/input.h"
#include "tui/views/check/check.h"
#include "tui/views/choose/choose.h"
#include "tui/views/load/load.h"
#include "tui/widgets/box.h"

enum {
    TABLE_EXTRA = 4, /* the borders, the headings and the total */
    SIDE_DETAILS_WIDTH = 170,
    PREVIEW_WIDTH = 112,
    LEAST_DETAILS_HEIGHT = 5,
    FULL_DETAILS_HEIGHT = 22,
    LEAST_TABLE_HEIGHT = 6,
    WELCOME_HEIGHT = 6,
};

static void place_presets(struct rect room, struct rect *places)
{
    if (room.height >= 2 * WELCOME_HEIGHT)
        places[MODEL_WELCOME] = rect_take_top(&room, WELCOME_HEIGHT);
    if (room.width >= PREVIEW_WIDTH)
        places[MODEL_PREVIEW] = rect_take_right(&room, room.width * 2 / 5);
    places[MODEL_PRESETS] = room;
}

/* The answer comes first, then the whole table, then the details, and last the plot. */
void model_lay_out(struct rect room, struct model_layout request, struct rect *places)
{
    if (request.lines == 0) {
        place_presets(room, places);
        return;
    }
    if (room.height > LEAST_TABLE_HEIGHT)
        places[MODEL_PROGRESS] = rect_take_bottom(&room, 1);
    places[MODEL_ANSWER] = notes_take_top(&room, request.answer_rows, LEAST_TABLE_HEIGHT);
    const bool has_side = room.width >= SIDE_DETAILS_WIDTH;
    const int spare = room.height - (request.lines + TABLE_EXTRA);
    const int plot = has_side ? spare : spare - FULL_DETAILS_HEIGHT;
    const bool has_plot = plot > request.lines + BOX_EDGES;
    if (has_side)
        places[MODEL_DETAILS] = rect_take_right(&room, room.width / 3);
    else if (spare >= LEAST_DETAILS_HEIGHT)
        places[MODEL_DETAILS] = rect_take_bottom(&room, has_plot ? FULL_DETAILS_HEIGHT : spare);
    if (has_plot)
        places[MODEL_OVERHEADS] = rect_take_bottom(&room, plot);
    places[MODEL_LAYERS] = room;
}

static void lay_out(const struct pane *pane, struct rect room, struct rect *places)
{
    struct model_layout request = {.lines = 0};
    if (model_shows_layers(pane)) {
        struct notes answer;
        model_gather_answer(pane, &answer);
        request = (struct model_layout){(int)model_state_of(pane)->cost.most_lines,
                                        notes_height(&answer, room.width)};
    }
    model_lay_out(room, request, places);
}

/* A group that has just been finished stays on show until the next has something to show. */
static void follow_group(struct pane *pane, const struct case_result *result)
{
    (void)result;
    struct model_state *const state = model_state_of(pane);
    const size_t group = state->running_group;
    if (!state->is_group_chosen && group < state->cost.group_count &&
        !isnan(model_line_cost(&state->cost, group,
                               model_cost_layout(&state->cost, group)->shapes[0].line,
                               state->cost.leading)
                   .base_ns))
        state->group = group;
    state->running_group = state->cost.finished_groups;
}

static struct case_source cases_of(struct pane *pane)
{
    struct model_cost *const cost = &model_state_of(pane)->cost;
    return cost->group_count > 0 ? model_cost_cases(cost) : (struct case_source){0};
}

static bool start(struct pane *pane, struct error *error)
{
    struct model_state *const state = model_state_of(pane);
    const struct options *const options = &pane->form.options;
    *state = (struct model_state){.is_choosing = options->adapter.module_count == 0,
                                  .layers.has_total = true};
    size_t preset;
    if (preset_find(options->model.name, &preset))
        state->presets.selected = preset;
    if (!table_open(&state->presets, model_presets_table(), error))
        return false;
    if (state->is_choosing) {
        pane->zoomed = NULL;
        return true;
    }
    if (!model_cost_open(&state->cost, &options->plan, &options->model, &options->adapter,
                         options_cost_ranks(options), error))
        return false;
    state->order = error_calloc((state->cost.most_lines + 1) * sizeof *state->order, error);
    return state->order;
}

static void stop(struct pane *pane)
{
    struct model_state *const state = model_state_of(pane);
    if (state->load)
        pane_close(state->load);
    model_cost_free(&state->cost);
    free(state->order);
    table_free(&state->presets);
}

/* Lists that were meant for one layer would take long for a model, and an adapter has its ranks. */
static void drop_what_suits_one_layer(struct option_line *line, const struct options *other)
{
    static const char *const lists[] = {"--rank", "--batch"};
    const bool has_model = line_get(line, "--model") || line_get(line, "--adapter");
    for (size_t i = 0; i < COUNT_OF(lists) && !has_model && plan_count(&other->plan) > 1; i++)
        line_set(line, lists[i], NULL);
    if (line_get(line, "--dim") && line_get(line, "--adapter"))
        line_set(line, "--rank", NULL);
    if (other->plan.axes[AXIS_CACHE].count > 1)
        line_set(line, "--cache", NULL);
    if (!model_cost_check_providers(&other->plan.selection, &(struct error){""}))
        line_set(line, "--impl", NULL);
    line_set(line, "--dim", NULL);
}

static void print_report(const struct pane *pane, struct printer *printer)
{
    const struct model_cost *const cost = &model_state_of(pane)->cost;
    if (cost->finished_groups == 0)
        return;
    print_subject(printer, adapter_subject(cost->model, cost->adapter).text);
    for (size_t group = 0; group < cost->finished_groups; group++) {
        cost_print_group(printer, cost, group, &pane->form.options.budgets);
        cost_print_checks(printer, cost, group, &pane->form.options.budgets, GRADE_NONE);
    }
    cost_print_caveats(printer, cost);
    print_warning(printer, "Error", cost->error.message);
}

static bool write_layers(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    const struct model_cost *const cost = &model_state_of(pane)->cost;
    for (size_t group = 0; group < cost->finished_groups; group++) {
        const struct model_rows rows = {&pane->facts, cost, group, &pane->form.options.budgets};
        if (!exporter_write(exporter, model_columns_of(&rows), error))
            return false;
    }
    return true;
}

static void list_presets(const struct pane *pane, struct choices *choices)
{
    (void)pane;
    for (; choices->count < size_min(preset_count, MAX_CHOICES); choices->count++)
        choices->names[choices->count] = preset_name(choices->count);
}

static bool has_targets(const struct pane *pane)
{
    return pane_option(pane, "--model") && !pane_option(pane, "--adapter");
}

const struct field model_field = {"model", "model", "--model", .list = list_presets};
static const struct field adapter_field = {"adapter", "adapter", .option = "--adapter"};
static const struct field targets_field = {"targets", "targets", "--targets",
                                           .applies = has_targets};

static const struct panel panels[MODEL_PANEL_COUNT + 1] = {
    [MODEL_LAYERS] = {model_draw_layers, .applies = model_shows_layers},
    [MODEL_OVERHEADS] = {model_draw_overheads, .applies = model_shows_layers},
    [MODEL_DETAILS] = {.is_text = true,
                       .applies = model_shows_layers,
                       .gather = model_gather_details},
    [MODEL_ANSWER] = {.is_text = true,
                      .applies = model_shows_layers,
                      .gather = model_gather_answer},
    [MODEL_PROGRESS] = {pane_draw_progress, .is_strip = true},
    [MODEL_WELCOME] = {model_draw_welcome, .is_strip = true},
    [MODEL_PRESETS] = {model_draw_presets, .is_strip = true},
    [MODEL_PREVIEW] = {model_draw_preview, .is_strip = true},
};

static bool is_choosing(const struct pane *pane)
{
    return model_state_of(pane)->is_choosing;
}

static bool can_return(const struct pane *pane)
{
    return is_choosing(pane) && model_state_of(pane)->cost.group_count > 0;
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
    if (state->is_choosing)
        table_press(&state->presets, key);
    else
        model_move_in_layers(pane, key);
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
              is_model ? "A model's folder, a safetensors or GGUF file, a config.json, OWNER/NAME "
                         "in the Hugging Face cache, or a preset's name."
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

static void zoom_overheads(struct pane *pane, int key)
{
    (void)key;
    pane->zoomed = pane->zoomed == &panels[MODEL_OVERHEADS] ? NULL : &panels[MODEL_OVERHEADS];
}

static void open_layer(struct pane *pane, int key)
{
    (void)key;
    const struct model_state *const state = model_state_of(pane);
    const struct cost_line *const line =
        model_cost_line(&state->cost, state->group, state->layers.selected);
    if (!line) {
        ui_notify(pane->ui, "The total is a sum: choose a layer to open.");
        return;
    }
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

/* Without an adapter of its own, it still leads back to a check that was opened. */
static bool can_check(const struct pane *pane)
{
    return pane_option(pane, "--adapter") ||
           (pane->ui->check_pane && pane_option(pane->ui->check_pane, "--adapter"));
}

static void open_check(struct pane *pane, int key)
{
    (void)key;
    struct error error;
    if (!check_view_show(pane, &pane->form.line, &error))
        ui_refuse(pane->ui, &error);
}

static bool has_model(const struct pane *pane)
{
    return model_shows_layers(pane) && pane_option(pane, "--model");
}

/* The choices are for the table on show, whatever its adapter. */
static void open_choices(struct pane *pane, int key)
{
    (void)key;
    const struct model_state *const state = model_state_of(pane);
    const struct cost_group group = model_cost_group(&state->cost, state->group);
    const size_t types = model_cost_layout(&state->cost, state->group)->choice;
    const struct quantity batch = quantity_format("%zu", group.batch);
    const struct quantity threads = quantity_format("%zu", group.threads);
    const struct term values[] = {{"--adapter", NULL},
                                  {"--targets", NULL},
                                  {"--rank", NULL},
                                  {"--tokens", NULL},
                                  {"--batch", batch.text},
                                  {"--threads", threads.text},
                                  {"--dtype", types == TYPES_AS_STORED ? NULL : dtype_names[types]},
                                  {"--adapter-dtype", adapter_dtype_names[group.adapter_dtype]}};
    struct option_line line = pane->form.line;
    struct error error;
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (line_get(&line, values[i].word))
            line_set(&line, values[i].word, values[i].meaning);
    if (!choose_view_show(pane, &line, &error))
        ui_refuse(pane->ui, &error);
}

static void click(struct pane *pane, struct hit hit)
{
    struct model_state *const state = model_state_of(pane);
    if (state->is_choosing && table_click(&state->presets, hit))
        take_preset(pane, INPUT_ENTER);
    else if (!state->is_choosing && table_click(&state->layers, hit))
        open_layer(pane, INPUT_ENTER);
}

static const struct action actions[] = {
    {"Up Down k j", "Select a row", .run = move, .keys = INPUT_LIST_KEYS},
    {"Enter", "Measure this preset", "Measure", 1, take_preset, .applies = is_choosing},
    {"Enter", "Open the layer in Live", "Open", 2, open_layer, .applies = model_shows_layers},
    {"Esc", "Back to the layers", "Back", 1, toggle_presets, .applies = can_return,
     .keys = "Esc m"},
    {"L", "Serve a load of requests, for token latency", "Load", 1, open_load,
     .applies = model_shows_layers},
    {"C", "Check that the adapter is sound, and that a merge kept it", "Check", 0, open_check,
     .applies = can_check},
    {"R", "Compare ranks and targets, for serving and for training", "Ranks", 0, open_choices,
     .applies = has_model},
    {"m", "Choose another model", "Model", 1, toggle_presets, .applies = model_shows_layers},
    {"p", "Type a model's path", "Path", 1, ask_for_path, .applies = is_choosing},
    {"p", "Type a model's path", .run = ask_for_path},
    {"a", "Type an adapter's path", "Adapter", 1, ask_for_path, .applies = is_choosing},
    {"a", "Type an adapter's path", "Adapter", 2, .run = ask_for_path},
    {"[ ]", "Step through the tables of a list", "Table", 2, step_group, .applies = has_groups,
     .keys = "] [", .footer_key = "[ ]"},
    {"b", "Plot what the adapter adds to each layer", "Plot", 2, zoom_overheads,
     .applies = model_shows_layers},
    {.run = NULL},
};

static const struct term glossary[] = {
    {"step", "One pass of the batch through all the linear layers: a token for each row"},
    {"tokens a second", "The batch over a step's time. Attention, norms and sampling are left out, "
                        "so it is an upper bound"},
    {"module", "The model's layers of one name. Their times are added up"},
    {"shape, count", "A layer's inputs x outputs, and how many such layers there are"},
    {"no adapter", "The time on loraprof's own kernels, or with --impl ggml on your llama.cpp's"},
    {"with adapter", "The same, with the adapter kept beside the weights"},
    {"adds", "The overhead: the adapter's time over the time with no adapter"},
    {"(1.1 to 3.5)", "A figure's 95% interval"},
    {"arithmetic", "The adapter's multiplications, over those of the base weights, W"},
    {"OpenBLAS", "For comparison: the time with no adapter on that library, and what the adapter "
                 "adds there. --impl adds others"},
    {"share of a step", "The layers' part of the total time with the adapter"},
    {UNSURE_MARK, "After a figure: " UNSURE_MEANING},
    {"~", "An estimate from the adapter timed alone, where the layer's noise hides it"},
    {"!", "The machine disturbed this layer's measurement"},
    {"● ━ │", "In the plot: an overhead, its interval, and the limit from --budget, or else 5%"},
    {"merge", "Add the adapter into the weights: that takes time once, and then it costs nothing"},
    {"keeps", "The share of the adapter that is left after merging and rounding"},
    {"KL", "How far a merge moves the layer's outputs, in nats"},
    {"packing", "Copying an adapter into the layout that the kernels read"},
    {"latency class",
     "The strictest of the budgets real-time, interactive and batch that a step meets"},
    {"cold", "The weights come from memory on every call; warm ones may stay in the CPU's cache"},
    {"preset",
     "A known model's sizes: its family, linear weights, blocks, and hidden and MLP widths"},
    {"untrained", "No adapter file is given, so the targets and the rank describe one"},
    {0},
};

struct model_figures model_view_settings(const struct pane *pane)
{
    const struct model_state *const state = model_state_of(pane);
    const struct cost_summary summary =
        cost_summarise(&state->cost, state->group, &pane->form.options.budgets);
    struct model_figures figures = {summary.group, model_cost_cache(&state->cost),
                                    .overhead = UNKNOWN_ESTIMATE};
    figures.settings.rank = summary.rank;
    return figures;
}

const struct view model_view = {
    .key = '5',
    .name = "Model",
    .panels = panels,
    .lay_out = lay_out,
    .command = "model",
    .options = FOR_MODEL,
    .defaults = (const struct term[]){{"--adapter", "untrained"}, {"--targets", "all-linear"}, {0}},
    .adjust_inherited = drop_what_suits_one_layer,
    .state_bytes = sizeof(struct model_state),
    .start = start,
    .stop = stop,
    .cases = cases_of,
    .case_ended = follow_group,
    .fields = (const struct field *const[]){&model_field, &adapter_field, &targets_field,
                                            &rank_field, &batch_field, &dtype_field, &threads_field,
                                            &adapter_dtype_field, NULL},
    .first_focus = &rank_field,
    .actions = actions,
    .click = click,
    .own_export = {"layers", "every finished table, as from `model`", write_layers},
    .report = print_report,
    .glossary = glossary,
    .inner = {&load_view, &check_view, &choose_view},
};
