#include "tui/views/choose/choose.h"

#include "tui/input.h"
#include "tui/views/model/model.h"
#include "tui/widgets/box.h"

enum { CHOICES, DETAILS, ANSWER, PROGRESS, PANEL_COUNT };

enum {
    TABLE_EXTRA = 3, /* the borders and the headings */
    LEAST_TABLE_HEIGHT = 6,
    DETAILS_HEIGHT = 5, /* holds the LoraConfig, for which the table may scroll */
    SIDE_DETAILS_WIDTH = 150,
    TABLE_WIDTH = 92,
};

const struct adapter_choice *choose_selected(const struct pane *pane)
{
    const struct choose_state *const state = choose_state_of(pane);
    const struct adapter_choice *const best = chooser_best(&state->chooser);
    return best && !state->table.user_has_selected ? best
                                                   : &state->chooser.choices[state->table.selected];
}

struct rows {
    struct choice_table table;
    size_t order[MAX_TARGET_SETS * MAX_CHOSEN_RANKS];
};

/* The result borrows `rows`. */
static struct table_view open_rows(const struct pane *pane, struct rows *rows)
{
    const struct choose_state *const state = choose_state_of(pane);
    struct table_view kept = state->table;
    kept.selected = (size_t)(choose_selected(pane) - state->chooser.choices);
    return table_view_sorted(&kept, choice_table_of(&rows->table, &state->chooser, true),
                             rows->order);
}

static void draw_choices(struct canvas canvas, const struct pane *pane)
{
    struct rows rows;
    const struct table_view view = open_rows(pane, &rows);
    box_draw(canvas, "Ranks and targets", chooser_title(&choose_state_of(pane)->chooser).text);
    table_draw_in_box(canvas, 1, &view);
    box_footnote(canvas, STYLE_FAINT,
                 LARGEST_MARK " the largest within the limits · times and memory are estimates");
}

static void lay_out(const struct pane *pane, struct rect room, struct rect *places)
{
    struct notes answer;
    choose_gather_answer(pane, &answer);
    if (room.height > LEAST_TABLE_HEIGHT)
        places[PROGRESS] = rect_take_bottom(&room, 1);
    places[ANSWER] = notes_take_top(&room, notes_height(&answer, room.width), LEAST_TABLE_HEIGHT);
    const int spare = room.height - (int)choose_state_of(pane)->chooser.count - TABLE_EXTRA;
    if (room.width >= SIDE_DETAILS_WIDTH)
        places[DETAILS] = rect_take_right(&room, room.width - TABLE_WIDTH);
    else if (room.height >= LEAST_TABLE_HEIGHT + DETAILS_HEIGHT)
        places[DETAILS] = rect_take_bottom(&room, int_max(spare, DETAILS_HEIGHT));
    places[CHOICES] = room;
}

static bool start(struct pane *pane, struct error *error)
{
    struct choose_state *const state = choose_state_of(pane);
    const struct options *const options = &pane->form.options;
    state->table = (struct table_view){.selected = 0};
    return model_cost_check_providers(&options->plan.selection, error) &&
           chooser_open(&state->chooser, options_choose_request(options), error);
}

static void stop(struct pane *pane)
{
    chooser_free(&choose_state_of(pane)->chooser);
}

static struct case_source cases_of(struct pane *pane)
{
    return chooser_cases(&choose_state_of(pane)->chooser);
}

static void move(struct pane *pane, int key)
{
    struct rows rows;
    struct table_view view = open_rows(pane, &rows);
    table_press(&view, key);
    choose_state_of(pane)->table.selected = view.selected;
    choose_state_of(pane)->table.user_has_selected = true;
}

static void click(struct pane *pane, struct hit hit)
{
    table_click(&choose_state_of(pane)->table, hit);
}

/* Checkpointing implies training, so it goes off with it. */
static void toggle_training(struct pane *pane, int key)
{
    (void)key;
    const bool trains = pane->form.options.training.trains;
    struct option_line line = form_line_with(&pane->form, "--train", trains ? NULL : "");
    struct error error;
    line_set(&line, "--checkpointing", NULL);
    if (!ui_set_options(pane, &line, "--train", &error))
        ui_refuse(pane->ui, &error);
}

static void toggle_checkpointing(struct pane *pane, int key)
{
    (void)key;
    ui_toggle_option(pane, "--checkpointing");
}

static void print_report(const struct pane *pane, struct printer *printer)
{
    const struct chooser *const chooser = &choose_state_of(pane)->chooser;
    chooser_print(printer, chooser, choose_selected(pane));
    print_warning(printer, "Error", chooser_error(chooser)->message);
}

static bool write_choices(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    const struct choice_rows rows = {&pane->facts, &choose_state_of(pane)->chooser};
    return exporter_write(exporter, choice_columns_of(&rows), error);
}

static bool trains(const struct pane *pane)
{
    return pane->form.options.training.trains;
}

static bool has_length(const struct pane *pane)
{
    return training_has_sequences(&pane->form.options.training);
}

static const struct action actions[] = {
    {"Esc", "Go back to the model", "Back", 0, ui_go_back, .applies = ui_can_go_back},
    {"Up Down k j", "Select a choice, and show its LoraConfig", .run = move,
     .keys = INPUT_LIST_KEYS},
    {"B", "Show or hide training: the time and memory of a step with its backward pass", "Train", 0,
     .run = toggle_training},
    {"K", "Train with or without gradient checkpointing", "Checkpointing", 1, toggle_checkpointing,
     .applies = trains},
    {.run = NULL},
};

static const struct panel panels[PANEL_COUNT + 1] = {
    [CHOICES] = {.draw = draw_choices},
    [DETAILS] = {.is_text = true, .gather = choose_gather_details},
    [ANSWER] = {.is_text = true, .gather = choose_gather_answer},
    [PROGRESS] = {pane_draw_progress, .is_strip = true},
};

static const struct field budget_field = {"budget", "budget", .option = "--budget"};
static const struct field memory_field = {"memory", "memory", .option = "--memory"};
static const struct field tokens_field = {"tokens", "tokens in a sequence", "--tokens",
                                          &doubling_steps, .applies = has_length};

static const struct term glossary[] = {
    {"targets", "The layers that get an adapter: PEFT's target_modules"},
    {"file", "The size of the saved adapter, in its own number type"},
    {"serving",
     "What the adapter adds to the linear layers' time for a token, unless it is merged"},
    {"train step",
     "One step on the batch's sequences, on loraprof's kernels; or with --impl torch, "
     "on your PyTorch"},
    {"train memory", "The most that PEFT's tensors take in that step"},
    {"adapters", "How many fit in the memory, beside the model and its KV cache"},
    {LARGEST_MARK, "The largest rank on these targets that meets the budget and fits the memory. "
                   "With neither, the limit is 5% for serving"},
    {"checkpointing", "Keep only each block's input, and recompute the rest in the backward pass"},
    {0},
};

/* It has no tab of its own, and shares the Model view's. */
const struct view choose_view = {
    .key = '5',
    .name = "Choose",
    .panels = panels,
    .lay_out = lay_out,
    .command = "model",
    .options = FOR_MODEL,
    .defaults = (const struct term[]){{"--budget", "none"},
                                      {"--memory", "any"},
                                      {"--rank", CHOSEN_RANKS},
                                      {"--targets", "the usual sets"},
                                      {"--tokens", "1024"},
                                      {0}},
    .keeps_own_options = true,
    .state_bytes = sizeof(struct choose_state),
    .start = start,
    .stop = stop,
    .cases = cases_of,
    .fields =
        (const struct field *const[]){&model_field, &memory_field, &budget_field, &dtype_field,
                                      &batch_field, &tokens_field, &threads_field, NULL},
    .first_focus = &memory_field,
    .actions = actions,
    .click = click,
    .own_export = {"choices", "a row for each choice, as from `model --choose`", write_choices},
    .report = print_report,
    .glossary = glossary,
};

bool choose_view_show(struct pane *parent, const struct option_line *line, struct error *error)
{
    struct ui *const ui = parent->ui;
    struct option_line own = *line;
    line_set(&own, "--choose", "");
    return (ui->measuring == ui->choose_pane || ui_may_interrupt(ui->measuring, error)) &&
           ui_show_inner(parent, &ui->choose_pane, &choose_view, &own, error);
}
