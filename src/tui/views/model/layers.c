/* The cost's table, with a bar for each line's share of the step. */
#include "base/text.h"
#include "tui/views/model/model.h"
#include "tui/widgets/box.h"

enum {
    LEAST_BAR_WIDTH = 10,
    SHARE_WIDTH = 5,
    FIGURES_WIDTH = 130,
    MOST_BAR_WIDTH = 40,
    WIDEST_NAME = 24,
    MARK_WIDTH = 2
};

struct layers {
    const struct pane *pane;
    struct cost_table table;
    double longest_ns; /* of any line, with its adapter */
    int bar_width;
};

static bool is_running(const struct pane *pane, const struct cost_line *line)
{
    const struct model_state *const state = model_state_of(pane);
    const struct problem *const problem = &pane->snapshot.result.problem;
    return pane->queue.running > 0 && state->group == state->cost.finished_groups &&
           problem->in == line->in &&
           problem->out ==
               model_cost_layout(&state->cost, state->group)->shapes[line->shape].timed_outputs;
}

static struct step_cost step_of(const struct model_state *state, const struct cost_line *line)
{
    return model_line_cost(&state->cost, state->group, line, state->cost.leading);
}

/* In place of a time that is not known. */
static struct table_cell status_cell(const struct pane *pane, const struct cost_line *line)
{
    const struct model_state *const state = model_state_of(pane);
    if (state->group < state->cost.finished_groups)
        return (struct table_cell){NAN, STYLE_BAD, "failed"};
    return is_running(pane, line) ? (struct table_cell){NAN, STYLE_ACCENT, "measuring"}
                                  : (struct table_cell){NAN, STYLE_FAINT, "waiting"};
}

static struct table_cell share_cell(const struct layers *layers, const struct cost_line *line)
{
    const double ns = step_of(model_state_of(layers->pane), line).adapted_ns;
    const double share =
        ns / layers->table.summary.totals[layers->table.summary.provider].adapted_ns;
    if (isnan(ns))
        return BLANK_CELL;
    struct table_cell cell = {ns, STYLE_ACCENT, ""};
    SAY(&cell, "%*s ", SHARE_WIDTH - 1,
        isnan(share) ? "" : quantity_format("%.0f%%", 100 * share).text);
    const long cells = lround(ns / layers->longest_ns * layers->bar_width);
    for (long x = 0; x < cells || x == 0; x++)
        SAY(&cell, "%s", cells > 0 ? "■" : "∙");
    return cell;
}

static struct table_cell cell_of(const void *context, size_t row, size_t column)
{
    const struct layers *const layers = context;
    const struct model_state *const state = model_state_of(layers->pane);
    const struct model_cost *const cost = &state->cost;
    const struct cost_line *const line = model_cost_line(cost, state->group, row);
    if (layers->table.columns[column].is_screen_only)
        return line ? share_cell(layers, line) : BLANK_CELL;
    if (column == COST_BASE_COLUMN && line && isnan(step_of(state, line).base_ns))
        return status_cell(layers->pane, line);
    struct table_cell cell = cost_table_cell(&layers->table, row, column);
    if (column == 0 && line && model_cost_of(cost, state->group, line)->provenance.disturbances)
        text_append(cell.text, sizeof cell.text, " !");
    return cell;
}

/* The result borrows `layers`, which has its pane and its bars' width set. */
static struct table_view open_layers(struct layers *layers)
{
    const struct model_state *const state = model_state_of(layers->pane);
    const struct model_cost *const cost = &state->cost;
    struct table_column *const columns = layers->table.columns;
    struct table table =
        cost_table_of(&layers->table, cost, state->group, &layers->pane->form.options.budgets);
    EACH_COST_LINE (line, cost, state->group) {
        columns[0].width =
            int_clamp(canvas_text_width(model_cost_short_name(cost, line)) + MARK_WIDTH,
                      columns[0].width, WIDEST_NAME);
        layers->longest_ns = fmax(layers->longest_ns, step_of(state, line).adapted_ns);
    }
    columns[table.column_count++] =
        (struct table_column){"share of a step", SHARE_WIDTH + layers->bar_width, 6,
                              .is_text = true, .is_screen_only = true};
    table.cell = cell_of;
    table.context = layers;
    return table_view_sorted(&state->layers, table, state->order);
}

void model_move_in_layers(struct pane *pane, int key)
{
    struct layers layers = {.pane = pane};
    struct table_view view = open_layers(&layers);
    table_press(&view, key);
    model_state_of(pane)->layers.selected = view.selected;
}

static void draw_footnote(struct canvas canvas, const struct model_state *state,
                          const struct cost_table *table)
{
    char text[160] = "";
    if (state->cost.group_count > 1)
        text_format(text, sizeof text, "table %zu of %zu: [ and ] step", state->group + 1,
                    state->cost.group_count);
    if (cost_table_has_estimate(table))
        text_append(text, sizeof text, "%s~ estimate", *text ? " · " : "");
    if (cost_table_has_noise(table))
        text_append(text, sizeof text, "%s" UNSURE_MARK " may be noise", *text ? " · " : "");
    if (table->summary.provenance.disturbances)
        text_append(text, sizeof text, "%s! disturbed", *text ? " · " : "");
    text_append(text, sizeof text, "%slibraries' times: no adapter", *text ? " · " : "");
    box_footnote(canvas, state->cost.group_count > 1 ? STYLE_ACCENT : STYLE_FAINT, text);
}

void model_draw_layers(struct canvas canvas, const struct pane *pane)
{
    const struct model_state *const state = model_state_of(pane);
    const struct model_cost *const cost = &state->cost;
    struct layers layers = {pane, .bar_width = int_clamp(canvas.width - FIGURES_WIDTH,
                                                         LEAST_BAR_WIDTH, MOST_BAR_WIDTH)};
    const struct table_view view = open_layers(&layers);
    box_draw(canvas,
             formatted("Time for one step on %s: %.100s", model_cost_where(&state->cost),
                       model_cost_title(cost, state->group).text)
                 .text,
             cost->model->name);
    table_draw_in_box(canvas, 1, &view);
    draw_footnote(canvas, state, &layers.table);
}
