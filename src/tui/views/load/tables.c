/* The Load view's tables. */
#include "features/load/remarks.h"
#include "tui/views/load/load.h"
#include "tui/widgets/box.h"
#include "tui/widgets/table_view.h"

/* Without the columns that are blank. */
static void draw_in_box(struct canvas canvas, struct table table, bool is_dense)
{
    struct table_column columns[MAX_TABLE_COLUMNS];
    struct table_view view = table_view_of(table_fitted(table, 0, columns), SIZE_MAX);
    view.is_dense = is_dense;
    table_draw_in_box(canvas, 1, &view);
}

static void draw_footnote(struct canvas canvas, const struct pane *pane)
{
    const struct load_spec *const spec = &load_view_run(pane)->result.spec;
    const struct machine_readings *const machine = &pane->ui->machine;
    const double celsius = machine->temperature.value;
    if (pane->ui->loads.count > 1 && !spec->server.watches)
        box_footnote(canvas, STYLE_ACCENT,
                     formatted("load %zu of %zu, %zu at once: [ and ] step",
                               load_view_index(pane) + 1, pane->ui->loads.count,
                               spec->traffic.concurrency)
                         .text);
    else if (load_has_server(spec) && load_is_local(spec) && !isnan(machine->busy.value))
        box_footnote(canvas, STYLE_FAINT,
                     formatted("this machine now: CPUs %.0f%% busy, temperature %s",
                               100 * machine->busy.value,
                               isnan(celsius) ? "unknown" : format_celsius(celsius).text)
                         .text);
}

void load_draw_comparison(struct canvas canvas, const struct pane *pane)
{
    const struct load_result *const result = &load_view_run(pane)->result;
    box_draw(canvas, load_title(result).text, "");
    draw_in_box(canvas, load_comparison(result), true);
    draw_footnote(canvas, pane);
}

void load_draw_table(struct canvas canvas, const struct pane *pane)
{
    const struct load_result *const result = &load_view_run(pane)->result;
    const bool leads = load_has_convoy(&result->spec);
    struct table_column columns[MAX_TABLE_COLUMNS];
    box_draw(canvas, leads ? load_title(result).text : "Latency", "");
    draw_in_box(canvas, load_table(result, columns), false);
    if (leads)
        draw_footnote(canvas, pane);
}

enum { STARTED, STATE, WITHOUT, WITH, CHANGE, ADDED, PROMPT, RUNTIME, RESTART_COLUMNS };

/* In the adapted rate, since the last earlier run that has one. */
static struct table_cell change_cell(const struct load_series *series, size_t index)
{
    const struct load_result *const result = &series->runs[index].result;
    const enum load_measure measure = load_leading_measure(result);
    while (index-- > 0) {
        const double before = load_rate_in(&series->runs[index].result.rows[0], measure);
        if (!isnan(before))
            return cell_styled(cell_number(load_rate_in(&result->rows[0], measure) / before - 1),
                               STYLE_BOLD);
    }
    return BLANK_CELL;
}

/* The newest first. */
static void fill_restart(const void *context, size_t age, struct table_cell *cells)
{
    const struct load_series *const series = context;
    const struct load_result *const result = &series->runs[series->begun - 1 - age].result;
    const enum load_measure measure = load_leading_measure(result);
    const struct load_row *const row = &result->rows[0];
    cells[STARTED] = cell_text(format_time_of_day(result->started).text);
    const bool follows_restart =
        age + 1 < series->begun && series->runs[series->begun - 2 - age].result.has_restarted;
    cells[STATE] = cell_styled(cell_text(follows_restart ? "restarted" : "started"),
                               age == 0 ? STYLE_ACCENT | STYLE_BOLD : STYLE_FAINT);
    cells[WITHOUT] = cell_number(load_rate_in(&result->rows[result->spec.side_count - 1], measure));
    cells[WITH] = cell_number(load_rate_in(row, measure));
    cells[CHANGE] = change_cell(series, series->begun - 1 - age);
    cells[ADDED] = isnan(row->overheads[measure].low)
                       ? cell_number(NAN)
                       : cell_text(change_text(row->overheads[measure]).text);
    cells[PROMPT] = cell_number(load_rate_in(row, MEASURE_PROMPT));
    cells[RUNTIME] = cell_styled(cell_text(load_title(result).text), STYLE_FAINT);
}

void load_draw_restarts(struct canvas canvas, const struct pane *pane)
{
    static const struct table_column columns[RESTART_COLUMNS] = {
        [STARTED] = {"since", 8, .is_text = true},
        [STATE] = {"", 9, .is_text = true},
        [WITHOUT] = {"no adapter", .format = units_number},
        [WITH] = {"adapted", .format = units_number},
        [CHANGE] = {"change", .format = format_change},
        [ADDED] = {"time added", .drop_order = 0},
        [PROMPT] = {"adapted prompt", 0, 1, .format = units_number},
        [RUNTIME] = {"server", 20, 2, .is_text = true},
    };
    box_draw(canvas, "Before and after each restart, in tokens/s", "[ and ] step");
    draw_in_box(canvas,
                (struct table){columns, RESTART_COLUMNS, pane->ui->loads.begun,
                               .context = &pane->ui->loads, .fill_row = fill_restart},
                true);
}
