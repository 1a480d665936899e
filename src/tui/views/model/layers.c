/* The cost's table, with a bar for each line. */
#include "base/text.h"
#include "tui/views/model/model.h"
#include "tui/widgets/box.h"

enum { BAR_WIDTH = 16, WIDEST_NAME = 24, MARK_WIDTH = 2 };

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
    const struct model_state *const state = model_state_of(context);
    const struct model_cost *const cost = &state->cost;
    const struct cost_line *const line = row < cost->line_count ? &cost->lines[row] : NULL;
    if (state->table.columns[column].is_screen_only) {
        if (!line)
            return BLANK_CELL;
        const struct step_cost step = model_line_cost(cost, state->group, line, COST_OURS);
        return bar_cell(context, line, &step);
    }
    struct table_cell cell = cost_table_cell(&state->table, row, column);
    if (column == 0 && line && model_cost_of(cost, state->group, line)->provenance.disturbances)
        text_append(cell.text, sizeof cell.text, " !");
    return cell;
}

struct table model_layers_table(const struct pane *pane)
{
    struct model_state *const state = model_state_of(pane);
    const struct model_cost *const cost = &state->cost;
    struct table_column *const columns = state->table.columns;
    struct table table =
        cost_table_of(&state->table, cost, state->group, &pane->form.options.budgets);
    for (size_t i = 0; i < cost->line_count; i++)
        columns[0].width =
            int_clamp(canvas_text_width(model_cost_short_name(cost, &cost->lines[i])) + MARK_WIDTH,
                      columns[0].width, WIDEST_NAME);
    columns[table.column_count++] = (struct table_column){"■ ours ▒ adapter", BAR_WIDTH, 2,
                                                          .is_text = true, .is_screen_only = true};
    table.cell = cell_of;
    table.context = pane;
    return table;
}

static void draw_footnote(const struct canvas *canvas, const struct model_state *state)
{
    char text[128] = "";
    if (state->cost.group_count > 1)
        text_format(text, sizeof text, "table %zu of %zu: [ and ] step", state->group + 1,
                    state->cost.group_count);
    if (cost_table_has_estimate(&state->table))
        text_append(text, sizeof text, "%s~ estimate: the adapter timed alone", *text ? " · " : "");
    if (state->table.summary.provenance.disturbances)
        text_append(text, sizeof text, "%s! disturbed", *text ? " · " : "");
    box_footnote(canvas, state->cost.group_count > 1 ? STYLE_ACCENT : STYLE_FAINT, text);
}

void model_draw_layers(const struct canvas *canvas, const struct pane *pane)
{
    const struct model_state *const state = model_state_of(pane);
    const struct table table = model_layers_table(pane);
    char title[128];
    text_format(title, sizeof title, "Time for one step: %.100s",
                model_cost_title(&state->cost, state->group).text);
    box_draw(canvas, title, state->cost.model->name);
    table_draw_in_box(canvas, &state->layers, &table);
    draw_footnote(canvas, state);
}
