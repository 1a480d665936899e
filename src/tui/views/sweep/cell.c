/* The selected case. */
#include "base/text.h"
#include "report/wording.h"
#include "tui/views/sweep/sweep.h"
#include "tui/widgets/box.h"
#include "tui/widgets/scale.h"

#define LONGEST_TAIL 3.0 /* in medians: a longer one would squeeze the rest */

enum { NAME, MEDIAN, OVERHEAD, SPEEDUP, VERDICT, CV, COLUMNS };
enum { LEAST_RANGE_WIDTH = 14 };

/* A running case is summarised from its snapshot, as a finished one is from its result. */
struct selection {
    struct sweep_case measured;
    bool is_running;
    struct sweep_cell cell;
    struct sweep_row rows[MAX_VARIANTS];
};

static void select_case(const struct pane *pane, struct selection *selection)
{
    const struct case_result *const result = &pane->snapshot.result;
    const size_t index = sweep_selected(sweep_of(pane));
    selection->measured = sweep_case_at(&sweep_of(pane)->results, &sweep_of(pane)->at);
    selection->is_running = sweep_is_running(pane, index);
    if (!selection->is_running || result->index != sweep_of(pane)->order.turn_of_case[index] ||
        result->rounds == 0)
        return;
    sweep_summarise(result, &selection->cell, selection->rows);
    selection->measured.cell = &selection->cell;
    selection->measured.rows = selection->rows;
}

static struct formatted describe_winner(const struct pane *pane, const struct selection *selection)
{
    const struct sweep_case measured = selection->measured;
    const struct best_variant best = best_variant_of(measured, pane->form.options.calls);
    static const char *const phrases[BEST_COUNT] = {[BEST_LOSSY_MERGE] =
                                                        "merging is faster but lossy",
                                                    [BEST_NO_MERGE] = "do not merge",
                                                    [BEST_TIE] = "no practical difference",
                                                    [BEST_TOO_CLOSE] = "too close to call",
                                                    [BEST_UNKNOWN] = "nothing to compare"};
    if (!measured.cell->is_measured && sweep_shows_file(pane))
        return formatted("not in the file");
    if (!measured.cell->is_measured || (selection->is_running && best.kind == BEST_UNKNOWN))
        return formatted(selection->is_running ? "being measured" : "waiting");
    if (measured.cell->stop == STOP_ERROR)
        return formatted("failed");
    if (best.kind != BEST_WIN)
        return formatted("%s", phrases[best.kind]);
    const bool is_estimate = sweep_has_break_even(measured.cell);
    struct formatted text = formatted("%s wins", measured.results->names[best.winner]);
    if (!isnan(best.lead))
        SAY(&text, " by %s%s", is_estimate ? "about " : "", units_percent(best.lead).text);
    if (!is_estimate && measured.results->is_from_export && measured.selection->has_unfused)
        SAY(&text, ", without merging");
    return text;
}

/* Empty while it is unknown. */
static struct formatted describe_overhead(const struct pane *pane, struct sweep_case measured)
{
    const struct estimate overhead = figure_overhead(measured, sweep_basis(pane));
    struct formatted text = {""};
    if (!isnan(overhead.value))
        SAY(&text, "%s adds %s", sweep_variant_in(measured, sweep_of(pane)->variant),
            units_percent(overhead.value).text);
    if (!isnan(overhead.low))
        SAY(&text, " (%.1f to %.1f)", 100 * overhead.low, 100 * overhead.high);
    return text;
}

static struct case_title title_of(const struct sweep_state *sweep)
{
    const struct case_title phrase = sweep_case_title(&sweep->results, &sweep->at, 0);
    return *phrase.text ? phrase : (struct case_title){"the only case"};
}

struct formatted sweep_cell_line(const struct pane *pane)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    struct selection selection;
    select_case(pane, &selection);
    const struct sweep_case measured = selection.measured;
    const struct formatted overhead = describe_overhead(pane, measured);
    if (sweep->metric == FIGURE_OVERHEAD && *overhead.text)
        return formatted("%s: %s", title_of(sweep).text, overhead.text);
    const double median = figure_value(FIGURE_LATENCY, measured, sweep_basis(pane));
    struct formatted line =
        formatted("%s: %s", title_of(sweep).text, describe_winner(pane, &selection).text);
    if (!isnan(median))
        SAY(&line, " · %s %s", sweep_variant_in(measured, sweep->variant),
            units_duration(median).text);
    return line;
}

static void fill_row(const void *context, size_t index, struct table_cell *cells)
{
    const struct sweep_case *const measured = context;
    const struct sweep_row *const row = &measured->rows[index];
    const size_t name = measured->selection->names[index];
    const enum verdict verdict = best_variant_verdict(row);
    cells[NAME] = cell_styled(cell_text(measured->results->names[name]), style_of_variant(name));
    cells[MEDIAN] = cell_number((double)row->median_ns);
    cells[CV] = cell_number((double)row->cv);
    if (measured->selection->is_reference[index]) {
        cells[measured->selection->is_reference[0] ? OVERHEAD : VERDICT] =
            cell_styled(cell_text("no adapter"), STYLE_FAINT);
        return;
    }
    if (!isnan(row->overhead.value))
        cells[OVERHEAD] = cell_number((double)row->overhead.value);
    if (index == 0)
        cells[VERDICT] = cell_styled(cell_text("baseline"), STYLE_FAINT);
    else
        cells[SPEEDUP] = cell_styled(cell_number((double)row->speedup.value), STYLE_BOLD);
    if (!isnan(row->speedup.low))
        cells[VERDICT] = cell_styled(cell_text(verdict_name(verdict)), style_of_verdict(verdict));
}

/* Returns the width of the names. */
static int draw_figures(struct canvas box, int y, struct sweep_case measured, size_t variant)
{
    const bool has_speedups = !measured.selection->is_reference[0];
    struct table_column columns[COLUMNS] = {
        [NAME] = {"", .is_text = true},
        [MEDIAN] = {"median", 7, .format = figures[FIGURE_LATENCY].format},
        [OVERHEAD] = {"overhead", has_speedups ? 0 : 10, 1,
                      .is_hidden = has_speedups && !measured.results->has_overheads,
                      .format = figures[FIGURE_OVERHEAD].format},
        [SPEEDUP] = {"speedup", .is_hidden = !has_speedups,
                     .format = figures[FIGURE_SPEEDUP].format},
        [VERDICT] = {"verdict", 12, 2, .is_text = true, .is_hidden = !has_speedups},
        [CV] = {"CV", 5, 3, .format = figures[FIGURE_CV].format},
    };
    const struct table table = {columns, COLUMNS, measured.selection->row_count,
                                .context = &measured, .fill_row = fill_row};
    struct table_view view = table_view_of(table, sweep_row_of(measured, variant));
    view.is_dense = true;
    columns[NAME].width = table_widest(&table, NAME);
    table_draw_in_box(box, y, &view);
    canvas_mark(box, canvas_rect(box), HIT_NOTHING, 0); /* its rows are not cases */
    return columns[NAME].width;
}

/* From the least sample to p99, on one axis. */
static void draw_ranges(struct canvas inside, int x, int y, struct sweep_case measured)
{
    const struct canvas canvas = canvas_columns(inside, x, inside.width);
    const size_t count = measured.selection->row_count;
    double least = NAN, most = NAN;
    for (const struct sweep_row *row = measured.rows; row < measured.rows + count; row++) {
        least = fmin(least, (double)row->min_ns);
        most = fmax(most, fmax((double)row->median_ns,
                               isnan(row->p99_ns) ? (double)NAN
                                                  : fmin((double)row->p99_ns,
                                                         LONGEST_TAIL * (double)row->median_ns)));
    }
    if (isnan(least))
        return;
    const struct scale scale = scale_of_durations(least, most);
    canvas_text_right(canvas, canvas.width, y++, STYLE_FAINT, "from the min: ◆ p50  ◇ p99");
    for (size_t i = 0; i < count; i++, y++) {
        const struct sweep_row *const row = &measured.rows[i];
        const unsigned style = style_of_variant(measured.selection->names[i]);
        canvas_text(inside, 1, y, style, measured.results->names[measured.selection->names[i]]);
        if (isnan(row->median_ns))
            continue;
        const int from = scale_step(&scale, (double)row->min_ns, canvas.width);
        const int to = scale_step(&scale, (double)fmaxf(row->p99_ns, row->median_ns), canvas.width);
        canvas_repeat(canvas, from, y, to - from + 1, style, U'─');
        if (!isnan(row->p99_ns))
            canvas_put(canvas, to, y, style, (double)row->p99_ns > scale.high ? U'›' : U'◇');
        canvas_put(canvas, scale_step(&scale, (double)row->median_ns, canvas.width), y, style,
                   U'◆');
    }
    scale_draw(canvas_rows(canvas, y, 1), &scale);
}

/* NULL unless a file is shown, and has the selected case. */
static const struct saved_case *saved_case(const struct pane *pane)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    const size_t index = sweep_selected(sweep);
    return sweep_shows_file(pane) && index < sweep->results.count
               ? pane->ui->file->saved_sweep.cases[index]
               : NULL;
}

static void describe_source(const struct saved_case *saved, char *text, size_t size)
{
    text_append(text, size, "Measured on %s%s%s. ", *saved->cpu ? saved->cpu : "an unnamed machine",
                *saved->time_utc ? " at " : "", saved->time_utc);
    for (size_t i = 0; i < MAX_VARIANTS && saved->error; i++) {
        if (saved->rows[i].is_there && saved->rows[i].stop == STOP_ERROR) {
            text_append(text, size, "A variant failed: %s. ", saved->error);
            return;
        }
    }
}

static int draw_remarks(struct canvas canvas, int y, const struct pane *pane,
                        const struct selection *selection)
{
    const struct sweep_cell *const cell = selection->measured.cell;
    const struct sweep_estimate calls = cell->break_even;
    char text[1024] = "";
    const struct quantity merge = units_duration((double)cell->merge_ns.value);
    if (cell->is_decided && cell->way == WAY_IMPOSSIBLE)
        text_format(text, sizeof text, "%s. ", merge_way_advice(WAY_IMPOSSIBLE));
    else if (sweep_has_break_even(cell) && isinf(calls.high))
        text_format(text, sizeof text, "The %s merge may never pay. ", merge.text);
    else if (sweep_has_break_even(cell))
        text_format(text, sizeof text, "The %s merge pays after about %s. ", merge.text,
                    decision_break_even_text(sweep_estimate_unpack(calls)).text);
    if (cell->is_decided && (cell->way == WAY_16_FIRST || cell->way == WAY_32_FIRST))
        text_append(text, sizeof text, "%s. ", merge_way_advice(cell->way));
    if (!isnan(cell->temp_c))
        text_append(text, sizeof text, "The CPU reached %.0f°C. ", (double)cell->temp_c);
    for (size_t i = 0; i < DISTURBANCE_COUNT; i++)
        if (cell->disturbances & 1U << i)
            text_append(text, sizeof text, "It was disturbed by %s. ", disturbance_kinds[i].phrase);
    if (!selection->is_running && sweep_is_unsettled(cell))
        text_append(text, sizeof text, "It stopped before settling. ");
    if (saved_case(pane))
        describe_source(saved_case(pane), text, sizeof text);
    return paragraph_draw(canvas, y, STYLE_TEXT, text_trim(text));
}

void sweep_cell(struct canvas canvas, const struct pane *pane)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    struct selection selection;
    select_case(pane, &selection);
    const struct sweep_case measured = selection.measured;
    const struct formatted headline = describe_winner(pane, &selection);
    const struct canvas inside = box_draw(canvas, formatted("Case: %s", title_of(sweep).text).text,
                                          selection.is_running ? "so far" : "");
    struct case_result failure;
    if (!measured.cell->is_measured || measured.cell->stop == STOP_ERROR) {
        const struct saved_case *const saved = saved_case(pane);
        if (saved)
            paragraph_draw(inside, 0, STYLE_BAD, saved->error ? saved->error : headline.text);
        else if (measured.cell->is_measured &&
                 spool_get(&sweep->spool, sweep->order.turn_of_case[sweep_selected(sweep)],
                           &failure))
            paragraph_draw(inside, 0, STYLE_BAD, failure.error.message);
        else
            paragraph_placeholder(inside, headline.text);
        return;
    }
    const struct best_variant best = best_variant_of(measured, pane->form.options.calls);
    const unsigned undecided = best.kind == BEST_TIE ? STYLE_TEXT : STYLE_WARNING;
    const struct formatted overhead = describe_overhead(pane, measured);
    const int top = *overhead.text != '\0';
    canvas_text(inside, 0, 0, STYLE_BOLD, overhead.text);
    canvas_text(inside, 0, top, STYLE_BOLD | (best.kind == BEST_WIN ? STYLE_GOOD : undecided),
                headline.text);
    const int left = draw_figures(canvas, top + 2, measured, sweep->variant) + 2;
    const int rows = (int)measured.selection->row_count, end = top + rows + 2;
    const int y = draw_remarks(inside, end + (inside.height > end + 3), pane, &selection);
    if (y + rows + 2 <= inside.height && inside.width - left >= LEAST_RANGE_WIDTH)
        draw_ranges(inside, left, y + (y + rows + 2 < inside.height), measured);
}
