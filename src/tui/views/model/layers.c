#include <string.h>

#include "base/text.h"
#include "tui/views/model/model.h"
#include "tui/widgets/box.h"

enum { BAR_WIDTH = 16, WIDEST_NAME = 24, MARK_WIDTH = 2 };

enum column {
    MODULE,
    SHAPE,
    COUNT,
    RANK,
    THEIRS,
    THEIRS_ADDED,
    OURS,
    OURS_ADDED,
    ADAPTED,
    ARITHMETIC,
    BAR,
    COLUMNS
};

static const struct table_column columns[COLUMNS] = {
    [MODULE] = {"module", 9, 0, .is_text = true},
    [SHAPE] = {"shape", 11, .drop_order = 4},
    [COUNT] = {"count", 4, .drop_order = 7},
    [RANK] = {"rank", 4, .drop_order = 3},
    [THEIRS] = {"OpenBLAS", 7, 1, .format = units_duration},
    [THEIRS_ADDED] = {"adds", 9, .drop_order = 1},
    [OURS] = {"ours", 7, 0, .format = units_duration},
    [OURS_ADDED] = {"adds", 9, .drop_order = 0},
    [ADAPTED] = {"adapted", 7, 6, .format = units_duration},
    [ARITHMETIC] = {"arithmetic", 7, .drop_order = 5},
    [BAR] = {"■ ours ▒ adapter", BAR_WIDTH, 2, .is_text = true},
};

#define PRINT(cell, ...) text_format((cell).text, sizeof(cell).text, __VA_ARGS__)

static struct table_cell added_cell(const struct step_cost *step)
{
    const double share = step->overhead.value;
    struct table_cell cell = {share, .style = estimate_may_be(step->overhead, 0) ? STYLE_FAINT
                                                                                 : STYLE_WARNING};
    if (!isnan(share))
        PRINT(cell, "%s", step_cost_overhead_text(step).text);
    return cell;
}

static bool is_running(const struct pane *pane, const struct cost_line *line)
{
    const struct model_state *const state = model_state_of(pane);
    const struct problem *const problem = &pane->snapshot.result.problem;
    return pane->queue.running > 0 && state->group == state->cost.finished_groups &&
           problem->in == line->in && problem->out == state->cost.shapes[line->shape].timed_out;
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
        model_time_bar(step, model_longest_ns(state, SIDE_OURS, model_whole_ns) / BAR_WIDTH);
    struct table_cell cell = {step->base_ns, .style = model_style_of(SIDE_OURS)};
    for (int x = 0; x < int_max(bar.base + bar.added, 1); x++)
        text_append(cell.text, sizeof cell.text, "%s",
                    x < bar.base ? "■" : (bar.added > 0 ? "▒" : "∙"));
    return cell;
}

static bool is_disturbed(const struct model_state *state, const struct cost_line *line)
{
    return model_cost_of(&state->cost, state->group, line)->provenance.disturbances;
}

/* The line is NULL for the total. */
static struct table_cell fact_cell(const struct model_state *state, const struct cost_line *line,
                                   enum column column)
{
    struct table_cell cell = {0, column == MODULE ? STYLE_BOLD : STYLE_TEXT, " "};
    if (column == MODULE)
        PRINT(cell, "%s%s", line ? model_cost_short_name(&state->cost, line) : "total",
              line && is_disturbed(state, line) ? " !" : "");
    else if (line && column == SHAPE)
        PRINT(cell, "%zux%zu", line->in, line->out);
    else if (line && column == COUNT)
        PRINT(cell, "%zu", line->count);
    else if (line && line->adapted && column == RANK)
        PRINT(cell, "%zu", model_cost_rank(&state->cost, state->group, line));
    return cell;
}

static struct table_cell figure_cell(const struct step_cost *step, enum column column)
{
    struct table_cell cell = {column == ADAPTED ? step->adapted_ns : step->base_ns,
                              .style = STYLE_TEXT};
    if (column == THEIRS_ADDED || column == OURS_ADDED)
        return added_cell(step);
    if (column == ARITHMETIC)
        PRINT(cell, "%s", step_cost_arithmetic_text(step).text);
    return cell;
}

static struct table_cell cell_of(const void *context, size_t row, size_t index)
{
    const struct pane *const pane = context;
    const struct model_state *const state = model_state_of(pane);
    const struct model_cost *const cost = &state->cost;
    const struct cost_line *const line = row < cost->line_count ? &cost->lines[row] : NULL;
    const enum column column = (enum column)index;
    const bool is_about_adapter = column > THEIRS && column != OURS && column != BAR;
    if (column < THEIRS || (line ? is_about_adapter && !line->adapted : column == BAR))
        return fact_cell(state, line, column);
    const enum side side = column < OURS ? SIDE_OPENBLAS : SIDE_OURS;
    const struct step_cost step =
        line ? model_line_cost(cost, state->group, line, side)
             : model_report(cost, state->group, &pane->form.options.budgets).totals[side];
    if (column == BAR)
        return bar_cell(pane, line, &step);
    struct table_cell cell = figure_cell(&step, column);
    cell.style |= line ? 0 : STYLE_BOLD;
    return cell;
}

struct table model_layers_source(const struct pane *pane)
{
    return (struct table){columns, COLUMNS, model_state_of(pane)->cost.line_count + 1, cell_of,
                          .context = pane};
}

static void draw_footnote(const struct canvas *canvas, const struct pane *pane)
{
    const struct model_state *const state = model_state_of(pane);
    const struct model_report report =
        model_report(&state->cost, state->group, &pane->form.options.budgets);
    char text[128] = "";
    if (state->cost.group_count > 1)
        text_format(text, sizeof text, "table %zu of %zu: [ and ] step", state->group + 1,
                    state->cost.group_count);
    if (report.totals[SIDE_OURS].is_estimate || report.totals[SIDE_OPENBLAS].is_estimate)
        text_append(text, sizeof text, "%s~ estimate: the adapter timed alone", *text ? " · " : "");
    if (report.provenance.disturbances)
        text_append(text, sizeof text, "%s! disturbed", *text ? " · " : "");
    box_footnote(canvas, state->cost.group_count > 1 ? STYLE_ACCENT : STYLE_FAINT, text);
}

void model_draw_layers(const struct canvas *canvas, const struct pane *pane)
{
    const struct model_state *const state = model_state_of(pane);
    const struct model_cost *const cost = &state->cost;
    struct table_column fitted[COLUMNS];
    struct table source = model_layers_source(pane);
    source.columns = memcpy(fitted, columns, sizeof columns);
    for (size_t i = 0; i < cost->line_count; i++)
        fitted[MODULE].width =
            int_clamp(canvas_text_width(model_cost_short_name(cost, &cost->lines[i])) + MARK_WIDTH,
                      fitted[MODULE].width, WIDEST_NAME);
    fitted[THEIRS].heading = model_side_title(state, SIDE_OPENBLAS);
    char title[128];
    text_format(title, sizeof title, "Time for one step: %.100s",
                model_cost_title(cost, state->group).text);
    box_draw(canvas, title, cost->model->name);
    table_draw_in_box(canvas, &state->layers, &source);
    draw_footnote(canvas, pane);
}
