/* The cost's table, with a bar for each line, and the sentences under it. */
#include "base/text.h"
#include "tui/views/model/model.h"
#include "tui/widgets/box.h"

enum { BAR_WIDTH = 16, WIDEST_NAME = 24, MARK_WIDTH = 2 };

struct layers {
    const struct pane *pane;
    struct cost_table table;
};

static bool is_running(const struct pane *pane, const struct cost_line *line)
{
    const struct model_state *const state = model_state_of(pane);
    const struct problem *const problem = &pane->snapshot.result.problem;
    return pane->queue.running > 0 && state->group == state->cost.finished_groups &&
           problem->in == line->in && problem->out == state->cost.shapes[line->shape].timed_outputs;
}

static struct table_cell bar_cell(const struct pane *pane, const struct cost_line *line,
                                  const struct step_cost *step)
{
    const struct model_state *const state = model_state_of(pane);
    if (isnan(step->base_ns) && state->group < state->cost.finished_groups)
        return (struct table_cell){0, STYLE_BAD, "failed"};
    if (isnan(step->base_ns))
        return is_running(pane, line) ? (struct table_cell){0, STYLE_ACCENT, "measuring"}
                                      : (struct table_cell){0, STYLE_FAINT, "waiting"};
    const struct time_bar bar =
        model_time_bar(step, model_longest_ns(state, COST_OURS, model_whole_ns) / BAR_WIDTH);
    struct table_cell cell = {step->base_ns, .style = model_style_of(COST_OURS)};
    for (int x = 0; x < int_max(bar.base + bar.added, 1); x++)
        text_append(cell.text, sizeof cell.text, "%s",
                    x < bar.base ? "■" : (bar.added > 0 ? "▒" : "∙"));
    return cell;
}

static struct table_cell cell_of(const void *context, size_t row, size_t column)
{
    const struct layers *const layers = context;
    const struct model_state *const state = model_state_of(layers->pane);
    const struct model_cost *const cost = &state->cost;
    const struct cost_line *const line = row < cost->line_count ? &cost->lines[row] : NULL;
    if (layers->table.columns[column].is_screen_only) {
        if (!line)
            return BLANK_CELL;
        const struct step_cost step = model_line_cost(cost, state->group, line, COST_OURS);
        return bar_cell(layers->pane, line, &step);
    }
    struct table_cell cell = cost_table_cell(&layers->table, row, column);
    if (column == 0 && line && model_cost_of(cost, state->group, line)->provenance.disturbances)
        text_append(cell.text, sizeof cell.text, " !");
    return cell;
}

static void draw_footnote(struct canvas canvas, const struct model_state *state,
                          const struct cost_table *table)
{
    char text[128] = "";
    if (state->cost.group_count > 1)
        text_format(text, sizeof text, "table %zu of %zu: [ and ] step", state->group + 1,
                    state->cost.group_count);
    if (cost_table_has_estimate(table))
        text_append(text, sizeof text, "%s~ estimate: the adapter timed alone", *text ? " · " : "");
    if (table->summary.provenance.disturbances)
        text_append(text, sizeof text, "%s! disturbed", *text ? " · " : "");
    box_footnote(canvas, state->cost.group_count > 1 ? STYLE_ACCENT : STYLE_FAINT, text);
}

void model_draw_layers(struct canvas canvas, const struct pane *pane)
{
    const struct model_state *const state = model_state_of(pane);
    const struct model_cost *const cost = &state->cost;
    struct layers layers = {.pane = pane};
    struct table_column *const columns = layers.table.columns;
    struct table table =
        cost_table_of(&layers.table, cost, state->group, &pane->form.options.budgets);
    for (size_t i = 0; i < cost->line_count; i++)
        columns[0].width =
            int_clamp(canvas_text_width(model_cost_short_name(cost, &cost->lines[i])) + MARK_WIDTH,
                      columns[0].width, WIDEST_NAME);
    columns[table.column_count++] = (struct table_column){"■ ours ▒ adapter", BAR_WIDTH, 2,
                                                          .is_text = true, .is_screen_only = true};
    table.cell = cell_of;
    table.context = &layers;
    const struct table_view view = table_view_of(table, state->line);
    box_draw(canvas,
             formatted("Time for one step: %.100s", model_cost_title(cost, state->group).text).text,
             cost->model->name);
    table_draw_in_box(canvas, 1, &view);
    draw_footnote(canvas, state, &layers.table);
}

static const struct {
    const char *label;
    unsigned style;
} topics[TOPIC_COUNT] = {
    [TOPIC_OVERHEAD] = {"Overhead", STYLE_BOLD},      [TOPIC_BREAKDOWN] = {"Why", STYLE_TEXT},
    [TOPIC_MERGE] = {"Merging", STYLE_TEXT},          [TOPIC_LOSS] = {"Merging", STYLE_TEXT},
    [TOPIC_LOSS_BASIS] = {"Merging", STYLE_FAINT},    [TOPIC_SWITCH] = {"Switching", STYLE_TEXT},
    [TOPIC_MEMORY] = {"Memory", STYLE_TEXT},          [TOPIC_RANK] = {"Rank", STYLE_TEXT},
    [TOPIC_DISTURBANCE] = {"Caution", STYLE_WARNING},
};

static void add_topic(struct notes *notes, const struct cost_summary *summary,
                      enum model_topic topic)
{
    const bool forbids = topic == TOPIC_LOSS && summary->way >= WAY_LOSSY;
    notes_add(notes, topics[topic].label, forbids ? STYLE_WARNING : topics[topic].style,
              cost_summary_say(summary, topic).text);
}

static void add_budgets(struct notes *notes, const struct cost_summary *summary,
                        const struct budgets *budgets)
{
    struct check checks[MAX_CHECKS];
    const size_t count = cost_summary_check(summary, budgets, checks);
    for (size_t i = 0; i < count; i++)
        notes_add_check(notes, "", &checks[i]);
}

/* What could change the reader's mind comes first, since a small window shows only the start. */
void model_gather_notes(const struct pane *pane, struct notes *notes)
{
    const struct model_state *const state = model_state_of(pane);
    const struct model_cost *const cost = &state->cost;
    const struct budgets *const budgets = &pane->form.options.budgets;
    *notes = (struct notes){"What it costs", "", .indent = NOTES_INDENT};
    const struct cost_summary summary = cost_summarise(cost, state->group, budgets);
    notes_add(notes, "Failed", STYLE_BAD, cost->error.message);
    notes_add(notes, "Warning", STYLE_WARNING, cost->adapter->warning);
    if (state->group < cost->finished_groups) {
        add_topic(notes, &summary, TOPIC_OVERHEAD);
        add_topic(notes, &summary, TOPIC_DISTURBANCE);
        add_budgets(notes, &summary, budgets);
        for (enum model_topic topic = TOPIC_BREAKDOWN; topic < TOPIC_DISTURBANCE; topic++)
            add_topic(notes, &summary, topic);
    } else {
        notes_add(notes, "Overhead", STYLE_FAINT,
                  "The totals come once every layer is measured. Each shape is timed once.");
        add_topic(notes, &summary, TOPIC_MEMORY);
    }
    notes_add(notes, "Subject", STYLE_TEXT, model_cost_subject(cost).text);
    notes_add(notes, "Caveats", STYLE_FAINT, model_cost_caveats(cost).text);
    notes_add(notes, "Assumed", STYLE_WARNING, cost->adapter->assumed);
    notes_add(notes, "Not timed", STYLE_WARNING, cost->adapter->not_timed);
}
