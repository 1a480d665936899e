/* The selected case. */
#include "base/text.h"
#include "report/wording.h"
#include "tui/views/sweep/sweep.h"
#include "tui/widgets/box.h"
#include "tui/widgets/scale.h"

#define LONGEST_TAIL 3.0 /* in medians: a longer one would squeeze the rest */

enum { NAME, MEDIAN, SPEEDUP, VERDICT, CV, COLUMNS };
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
    selection->is_running = case_queue_is_running(&pane->queue, index);
    if (!selection->is_running || result->index != index || result->rounds == 0)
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
    return formatted("%s wins by %s%s", measured.results->names[best.winner],
                     measured.cell->is_decided ? "about " : "", units_percent(best.lead).text);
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
    const size_t row = sweep_row_named(measured.selection, sweep->variant);
    const double median = figure_of_row(FIGURE_LATENCY, measured, row);
    struct formatted line =
        formatted("%s: %s", title_of(sweep).text, describe_winner(pane, &selection).text);
    if (!isnan(median))
        SAY(&line, " · %s %s", sweep->results.names[measured.selection->names[row]],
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
    if (index == 0)
        cells[VERDICT] = cell_styled(cell_text("baseline"), STYLE_FAINT);
    else
        cells[SPEEDUP] = cell_styled(cell_number((double)row->speedup.value), STYLE_BOLD);
    if (!isnan(row->speedup.low))
        cells[VERDICT] = cell_styled(cell_text(verdict_name(verdict)), style_of_verdict(verdict));
}

/* Returns the width of the names. */
static int draw_figures(struct canvas box, struct sweep_case measured, size_t variant)
{
    struct table_column columns[COLUMNS] = {
        [NAME] = {"", .is_text = true},
        [MEDIAN] = {"median", 7, .format = figures[FIGURE_LATENCY].format},
        [SPEEDUP] = {"speedup", .format = figures[FIGURE_SPEEDUP].format},
        [VERDICT] = {"verdict", 12, .is_text = true},
        [CV] = {"CV", 5, 1, .format = figures[FIGURE_CV].format},
    };
    const struct table table = {columns, COLUMNS, measured.selection->row_count,
                                .context = &measured, .fill_row = fill_row};
    struct table_view view = table_view_of(table, sweep_row_named(measured.selection, variant));
    view.is_dense = true;
    columns[NAME].width = table_widest(&table, NAME);
    table_draw_in_box(box, 2, &view);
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
    if (cell->is_decided && cell->way == WAY_IMPOSSIBLE)
        text_format(text, sizeof text, "%s. ", merge_way_advice(WAY_IMPOSSIBLE));
    else if (cell->is_decided && isinf(calls.high))
        text_copy(text, sizeof text, "Merging may never pay. ");
    else if (cell->is_decided)
        text_format(text, sizeof text, "Merging pays after about %s calls (%s to %s). ",
                    units_count(ceil((double)calls.value)).text,
                    units_count(floor((double)calls.low)).text,
                    units_count(ceil((double)calls.high)).text);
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
                 spool_get(&sweep->spool, sweep_selected(sweep), &failure))
            paragraph_draw(inside, 0, STYLE_BAD, failure.error.message);
        else
            paragraph_placeholder(inside, headline.text);
        return;
    }
    const struct best_variant best = best_variant_of(measured, pane->form.options.calls);
    const unsigned undecided = best.kind == BEST_TIE ? STYLE_TEXT : STYLE_WARNING;
    canvas_text(inside, 0, 0, STYLE_BOLD | (best.kind == BEST_WIN ? STYLE_GOOD : undecided),
                headline.text);
    const int left = draw_figures(canvas, measured, sweep->variant) + 2;
    const int rows = (int)measured.selection->row_count;
    const int y = draw_remarks(inside, rows + 2 + (inside.height > rows + 5), pane, &selection);
    if (y + rows + 2 <= inside.height && inside.width - left >= LEAST_RANGE_WIDTH)
        draw_ranges(inside, left, y + (y + rows + 2 < inside.height), measured);
}
