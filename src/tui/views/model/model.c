#include "tui/views/model/model.h"

#include "base/sizes.h"
#include "features/cost/columns.h"
#include "model/preset.h"
#include "report/wording.h"
#include "tui/exports.h"
#include "tui/views/load/load.h"
#include "tui/widgets/progress.h"

static void draw_progress(const struct canvas *canvas, const struct pane *pane)
{
    progress_draw(canvas, pane_progress(pane));
}

static void lay_out(const struct pane *pane, struct rect room, struct rect *places)
{
    const struct model_state *const state = model_state_of(pane);
    model_lay_out(room, state->is_choosing ? 0 : (int)state->cost.line_count, places);
}

static struct case_source own_cases(const void *pane)
{
    return model_cost_cases(&model_state_of(pane)->cost);
}

static size_t count_cases(const void *pane)
{
    const struct case_source cases = own_cases(pane);
    return cases.count(cases.context);
}

static void give_case(void *pane, size_t index, struct case_spec *spec)
{
    const struct case_source cases = own_cases(pane);
    cases.give(cases.context, index, spec);
}

/* A group that has just been finished stays on show until the next has something to show. */
static void take_result(void *pane, const struct case_result *result)
{
    struct model_state *const state = model_state_of(pane);
    const struct case_source cases = own_cases(pane);
    const size_t group = state->cost.finished_groups;
    cases.take(cases.context, result);
    if (!state->is_group_chosen && group < state->cost.group_count &&
        !isnan(model_line_cost(&state->cost, group, state->cost.shapes[0].line, COST_OURS).base_ns))
        state->group = group;
}

static struct case_source cases_of(struct pane *pane)
{
    if (model_state_of(pane)->cost.line_count == 0)
        return (struct case_source){0};
    return (struct case_source){pane, count_cases, give_case, take_result};
}

static bool start(struct pane *pane, struct error *error)
{
    struct model_state *const state = model_state_of(pane);
    const struct options *const options = &pane->form.options;
    const struct table presets = model_presets_table();
    *state = (struct model_state){.is_choosing = options->adapter.module_count == 0};
    size_t preset;
    if (preset_find(options->model.name, &preset))
        state->presets.selected = preset;
    if (!table_arrange(&state->presets, &presets, error))
        return false;
    if (state->is_choosing) {
        pane->zoomed = NULL;
        return true;
    }
    if (!model_cost_open(&state->cost, &options->plan, &options->model, &options->adapter,
                         options->model_words.rank > 0, error))
        return false;
    const struct table layers = model_layers_table(pane);
    return table_arrange(&state->layers, &layers, error);
}

static void stop(struct pane *pane)
{
    struct model_state *const state = model_state_of(pane);
    if (state->load)
        pane_close(state->load);
    model_cost_free(&state->cost);
    table_free(&state->layers);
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

static const struct export_kind layers_export = {"layers", "every finished table, as from `model`",
                                                 write_layers};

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

static const struct field model_field = {"model", "model", "--model", .list = list_presets};
static const struct field adapter_field = {"adapter", "adapter", .option = "--adapter"};
static const struct field targets_field = {"targets", "targets", "--targets",
                                           .applies = has_targets};

static const struct panel panels[MODEL_PANEL_COUNT + 1] = {
    [MODEL_LAYERS] = {model_draw_layers, .applies = model_shows_layers},
    [MODEL_TIME] = {model_draw_time, .applies = model_shows_layers},
    [MODEL_ADDED] = {model_draw_added, .applies = model_shows_layers},
    [MODEL_REPORT] = {model_draw_report, .is_text = true, .applies = model_shows_layers,
                      .gather = model_gather_notes},
    [MODEL_PROGRESS] = {draw_progress, .is_strip = true},
    [MODEL_WELCOME] = {model_draw_welcome, .is_strip = true},
    [MODEL_PRESETS] = {model_draw_presets, .is_strip = true},
    [MODEL_PREVIEW] = {model_draw_preview, .is_strip = true},
};

static const struct term glossary[] = {
    {"step", "One pass of a batch through all the model's linear layers"},
    {"OpenBLAS", "The layers' time without the adapter on OpenBLAS, always in f32"},
    {"ours", "The same on our kernels, in the chosen number type"},
    {"oneDNN", "The same on oneDNN, if --impl names it"},
    {"adds", "What the adapter adds to the time before it"},
    {UNSURE_MARK, "After a figure: " UNSURE_MEANING},
    {"~", "An estimate from the adapter timed alone, where the layer's noise hides it"},
    {"arithmetic", "The adapter's multiplications, over those of the base weights"},
    {"targets", "The layers that an adapter is to have, if it is not trained yet"},
    {0},
};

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
    .fields =
        (const struct field *const[]){&model_field, &adapter_field, &targets_field, &rank_field,
                                      &batch_field, &dtype_field, &threads_field, NULL},
    .first_focus = &rank_field,
    .actions = model_actions,
    .click = model_click,
    .exports =
        (const struct export_kind *const[]){&layers_export, &buckets_export, &series_export, NULL},
    .glossary = glossary,
    .inner = &load_view,
};
