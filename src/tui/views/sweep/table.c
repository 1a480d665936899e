#include "base/sizes.h"
#include "report/axes.h"
#include "tui/views/sweep/sweep.h"
#include "tui/widgets/box.h"

/* The columns after the axes'. One that is not a figure has its own function. */
enum { WINNER = FIGURE_COUNT, VARIANT, VERDICT, STATE };

static const struct {
    const char *heading;
    int width, drop_order;
    int shows; /* a metric, or one of the above */
} others[] = {
    {"overhead", 7, 0, FIGURE_OVERHEAD},
    {"variant", 8, 5, VARIANT},
    {"winner", 9, 1, WINNER},
    {"lead", 5, 4, FIGURE_WINNER},
    {"median", 7, 0, FIGURE_LATENCY},
    {"p99", 7, 7, FIGURE_P99},
    {"speedup", 7, 1, FIGURE_SPEEDUP},
    {"verdict", 12, 9, VERDICT},
    {"rows/s", 5, 3, FIGURE_THROUGHPUT},
    {"GFLOP/s", 5, 11, FIGURE_GFLOPS},
    {"roofline", 5, 8, FIGURE_ROOFLINE},
    {"CV", 5, 6, FIGURE_CV},
    {"break-even", 5, 10, FIGURE_BREAK_EVEN},
    {"state", 9, 2, STATE},
};

static int widest_label(const struct sweep_state *sweep, enum axis_name axis)
{
    int width = 0;
    for (size_t place = 0; place < sweep_extent(sweep, axis); place++)
        width = int_max(width, canvas_text_width(sweep_label(sweep, axis, place).text));
    return width;
}

/* Against a baseline without the adapter, a speedup would only repeat the overhead. */
static bool has_column(const struct sweep_results *results, int shows)
{
    switch (shows) {
    case FIGURE_OVERHEAD:
        return results->has_overheads;
    case FIGURE_BREAK_EVEN:
        return results->has_decisions;
    case VARIANT:
        return sweep_primary(results) == FASTER_VARIANT;
    case FIGURE_SPEEDUP:
    case VERDICT:
        return !results->selections[0].is_reference[0] ||
               results->plan->axes[AXIS_WORKLOAD].count > 1;
    default:
        return true;
    }
}

static void choose_columns(struct sweep_state *sweep)
{
    const struct sweep_results *const results = &sweep->results;
    const struct axis *const types = &results->plan->axes[AXIS_DTYPE];
    struct table_column *column = sweep->table_columns;
    for (enum axis_name axis = 0; axis < AXIS_COUNT; axis++) {
        const bool is_shown = sweep_varies(results, axis) || axis == sweep->columns;
        *column++ = (struct table_column){axis_word(axis), is_shown ? widest_label(sweep, axis) : 0,
                                          .is_hidden = !is_shown, .is_text = axis_has_names(axis)};
    }
    for (size_t i = 0; i < COUNT_OF(others); i++, column++) {
        const int shows = others[i].shows;
        *column = (struct table_column){others[i].heading, others[i].width, others[i].drop_order,
                                        shows >= WINNER,
                                        .format = shows < WINNER ? figures[shows].format : NULL};
        column->is_hidden = !has_column(results, shows);
        if (shows == WINNER && results->has_decisions &&
            (types->count > 1 || *types->values == DTYPE_BF16 || *types->values == DTYPE_F16))
            column->width = canvas_text_width("merged, lossy");
    }
}

/* Layer sizes are sorted and filtered by their input size. */
static struct table_cell axis_cell(const struct sweep_state *sweep, size_t index,
                                   enum axis_name axis)
{
    const struct plan *const plan = sweep->results.plan;
    const struct grid_index at = sweep_locate_case(&sweep->results, index);
    const uint64_t value = plan->axes[axis].values[at.position[axis]];
    if (!axis_bears_on(axis, axis_workload(plan, at.position[AXIS_WORKLOAD])))
        return cell_number(NAN);
    struct table_cell cell = cell_text(axis_text(axis, plan->device, value).text);
    cell.value = (double)(axis == AXIS_DIM ? value >> 32 : value);
    return cell_styled(cell, STYLE_BOLD);
}

unsigned sweep_winner_style(struct best_variant best)
{
    return best_variant_has_winner(best) ? style_of_variant(best.winner) : STYLE_FAINT;
}

static struct table_cell state_cell(const struct pane *pane, size_t index)
{
    const struct sweep_cell *const cell = &sweep_of(pane)->results.cells[index];
    if (sweep_is_running(pane, index))
        return cell_styled(cell_text("running"), STYLE_ACCENT);
    if (!cell->is_measured)
        return cell_styled(cell_text("waiting"), STYLE_FAINT);
    if (cell->stop == STOP_ERROR)
        return cell_styled(cell_text("failed"), STYLE_BAD);
    if (cell->disturbances)
        return cell_styled(cell_text("disturbed"), STYLE_BAD);
    return sweep_is_unsettled(cell) ? cell_styled(cell_text("cut short"), STYLE_WARNING)
                                    : cell_styled(cell_text("settled"), STYLE_GOOD);
}

static struct table_cell figure_cell(enum figure figure, struct sweep_case measured,
                                     struct figure_basis basis)
{
    struct table_cell cell = cell_number(NAN);
    if (figure_may_be_noise(figure, measured, basis))
        cell = cell_styled(cell_text(figure_text(figure, measured, basis).text), STYLE_FAINT);
    else if (figure == FIGURE_OVERHEAD && !isnan(figure_value(figure, measured, basis)))
        cell = cell_text(figure_text(figure, measured, basis).text);
    cell.value = figure_value(figure, measured, basis);
    return cell;
}

static struct table_cell cell_of(const void *context, size_t index, size_t column)
{
    const struct pane *const pane = context;
    const struct sweep_state *const sweep = sweep_of(pane);
    if (column < AXIS_COUNT)
        return axis_cell(sweep, index, (enum axis_name)column);
    const int shows = others[column - AXIS_COUNT].shows;
    const struct sweep_case measured = sweep_case(&sweep->results, index);
    if (shows == STATE)
        return state_cell(pane, index);
    if (shows < WINNER)
        return figure_cell((enum figure)shows, measured, sweep_basis(pane));
    if (shows == WINNER) {
        const struct best_variant best = best_variant_of(measured, sweep_basis(pane).calls);
        struct table_cell cell = cell_format("%s", best_variant_name(&sweep->results, best));
        cell.value = best.kind == BEST_UNKNOWN ? (double)NAN : 0;
        return cell_styled(cell, sweep_winner_style(best));
    }
    const size_t place = sweep_row_of(measured, sweep->variant);
    const struct sweep_row *const row = &measured.rows[place];
    if (shows == VARIANT && measured.cell->is_measured)
        return cell_styled(cell_text(sweep_variant_in(measured, sweep->variant)),
                           style_of_variant(measured.selection->names[place]));
    if (!measured.cell->is_measured || isnan(row->speedup.low) ||
        measured.selection->is_reference[place])
        return cell_number(NAN);
    return cell_styled(cell_text(verdict_name(best_variant_verdict(row))),
                       style_of_verdict(best_variant_verdict(row)));
}

bool sweep_open_table(struct pane *pane, struct error *error)
{
    struct sweep_state *const sweep = sweep_of(pane);
    const struct table source = {sweep->table_columns, AXIS_COUNT + COUNT_OF(others),
                                 sweep->results.count, cell_of, .context = pane};
    choose_columns(sweep);
    return table_open(&sweep->table, source, error);
}

void sweep_follow_table(struct sweep_state *sweep)
{
    if (sweep->table.selected != sweep_selected(sweep))
        sweep->at = sweep_locate_case(&sweep->results, sweep->table.selected);
}

void sweep_arrange(struct pane *pane)
{
    struct sweep_state *const sweep = sweep_of(pane);
    table_arrange(&sweep->table);
    sweep_follow_table(sweep);
}

void sweep_table(struct canvas canvas, const struct pane *pane)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    const struct formatted title = formatted("Cases, with the figures of %s",
                                             sweep_variant_name(&sweep->results, sweep->variant));
    const struct formatted passed =
        formatted("%zu of %zu", sweep->table.count, sweep->results.count);
    const struct canvas inside = box_draw(canvas, title.text, *sweep->filter ? passed.text : "");
    table_draw_in_box(canvas, 1, &sweep->table);
    if (sweep->table.count == 0)
        paragraph_placeholder(inside, "no case passes the filter: / changes it");
    box_footnote(
        canvas, STYLE_ACCENT,
        formatted("s sorts · S reverses · / filters%s%s", *sweep->filter ? ": " : "", sweep->filter)
            .text);
}
