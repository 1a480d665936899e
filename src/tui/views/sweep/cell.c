/* The selected case. */
#include "base/text.h"
#include "tui/views/sweep/sweep.h"
#include "tui/widgets/box.h"
#include "tui/widgets/paragraph.h"
#include "tui/widgets/scale.h"

#define LONGEST_TAIL 3.0 /* in medians: a longer one would squeeze the rest */

enum { MEDIAN_END = 9, SPEEDUP_END = 18, VERDICT_X = 20, CV_END = 39, LEAST_RANGE_WIDTH = 14 };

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

static void describe_winner(const struct pane *pane, const struct selection *selection, char *text,
                            size_t size)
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
        text_append(text, size, "not in the file");
    else if (!measured.cell->is_measured || (selection->is_running && best.kind == BEST_UNKNOWN))
        text_append(text, size, selection->is_running ? "being measured" : "waiting");
    else if (measured.cell->stop == STOP_ERROR)
        text_append(text, size, "failed");
    else if (best.kind != BEST_WIN)
        text_append(text, size, "%s", phrases[best.kind]);
    else
        text_append(text, size, "%s wins by %s%s", measured.results->names[best.winner],
                    measured.cell->is_decided ? "about " : "", units_percent(best.lead).text);
}

static struct case_title title_of(const struct sweep_state *sweep)
{
    const struct case_title phrase = sweep_case_title(&sweep->results, &sweep->at, 0);
    return *phrase.text ? phrase : (struct case_title){"the only case"};
}

void sweep_cell_line(const struct pane *pane, char *text, size_t size)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    struct selection selection;
    select_case(pane, &selection);
    const struct sweep_case measured = selection.measured;
    const size_t row = sweep_row_named(measured.selection, sweep->variant);
    const double median = figure_of_row(FIGURE_LATENCY, measured, row);
    text_format(text, size, "%s: ", title_of(sweep).text);
    describe_winner(pane, &selection, text, size);
    if (!isnan(median))
        text_append(text, size, " · %s %s", sweep->results.names[measured.selection->names[row]],
                    units_duration(median).text);
}

static void draw_figure(const struct canvas *canvas, int end, int y, unsigned style,
                        enum figure metric, double value)
{
    canvas_text_right(canvas, end, y, isnan(value) ? STYLE_FAINT : style,
                      isnan(value) ? "-" : figures[metric].format(value).text);
}

static int draw_figures(const struct canvas *canvas, int y, struct sweep_case measured)
{
    const bool is_wide = canvas->width >= CV_END;
    canvas_text_right(canvas, MEDIAN_END, y, STYLE_FAINT, "median");
    canvas_text_right(canvas, SPEEDUP_END, y, STYLE_FAINT, "speedup");
    canvas_text(canvas, VERDICT_X, y, STYLE_FAINT, "verdict");
    canvas_text_right(canvas, CV_END, y++, STYLE_FAINT, is_wide ? "CV" : "");
    for (size_t i = 0; i < measured.selection->row_count; i++, y++) {
        const struct sweep_row *const row = &measured.rows[i];
        const enum verdict verdict = best_variant_verdict(row);
        draw_figure(canvas, MEDIAN_END, y, STYLE_TEXT, FIGURE_LATENCY, (double)row->median_ns);
        if (i == 0)
            canvas_text(canvas, VERDICT_X, y, STYLE_FAINT, "baseline");
        else
            draw_figure(canvas, SPEEDUP_END, y, STYLE_BOLD, FIGURE_SPEEDUP,
                        (double)row->speedup.value);
        if (!isnan(row->speedup.low))
            canvas_text(canvas, VERDICT_X, y, style_of_verdict(verdict), verdict_name(verdict));
        if (is_wide)
            draw_figure(canvas, CV_END, y, STYLE_TEXT, FIGURE_CV, (double)row->cv);
    }
    return y;
}

/* From the least sample to p99, on one axis. */
static void draw_ranges(const struct canvas *canvas, int y, struct sweep_case measured)
{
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
    canvas_text_right(canvas, canvas->width, y++, STYLE_FAINT, "from the min: ◆ p50  ◇ p99");
    for (size_t i = 0; i < count; i++, y++) {
        const struct sweep_row *const row = &measured.rows[i];
        const unsigned style = style_of_variant(measured.selection->names[i]);
        if (isnan(row->median_ns))
            continue;
        const int from = scale_step(&scale, (double)row->min_ns, canvas->width);
        const int to =
            scale_step(&scale, (double)fmaxf(row->p99_ns, row->median_ns), canvas->width);
        canvas_repeat(canvas, from, y, to - from + 1, style, U'─');
        if (!isnan(row->p99_ns))
            canvas_put(canvas, to, y, style, (double)row->p99_ns > scale.high ? U'›' : U'◇');
        canvas_put(canvas, scale_step(&scale, (double)row->median_ns, canvas->width), y, style,
                   U'◆');
    }
    const struct canvas axis = canvas_rows(canvas, y, 1);
    scale_draw(&axis, &scale);
}

static int draw_names(const struct canvas *canvas, int y, const struct sweep_state *sweep,
                      const struct sweep_selection *selection)
{
    int width = 0;
    for (size_t i = 0; i < selection->row_count; i++) {
        const size_t name = selection->names[i];
        const bool is_chosen = i == sweep_row_named(selection, sweep->variant);
        width = int_max(width, canvas_text(canvas, 0, y + (int)i,
                                           style_of_variant(name) |
                                               (is_chosen ? STYLE_BOLD | STYLE_REVERSE : 0),
                                           sweep->results.names[name]));
    }
    return width;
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

static int draw_remarks(const struct canvas *canvas, int y, const struct pane *pane,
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

void sweep_cell(const struct canvas *canvas, const struct pane *pane)
{
    const struct sweep_state *const sweep = sweep_of(pane);
    struct selection selection;
    select_case(pane, &selection);
    const struct sweep_case measured = selection.measured;
    char text[160], headline[96] = "";
    text_format(text, sizeof text, "Case: %s", title_of(sweep).text);
    describe_winner(pane, &selection, headline, sizeof headline);
    const struct canvas inside = box_draw(canvas, text, selection.is_running ? "so far" : "");
    struct case_result failure;
    if (!measured.cell->is_measured || measured.cell->stop == STOP_ERROR) {
        const struct saved_case *const saved = saved_case(pane);
        if (saved)
            paragraph_draw(&inside, 0, STYLE_BAD, saved->error ? saved->error : headline);
        else if (measured.cell->is_measured &&
                 spool_get(&sweep->spool, sweep_selected(sweep), &failure))
            paragraph_draw(&inside, 0, STYLE_BAD, failure.error.message);
        else
            paragraph_placeholder(&inside, headline);
        return;
    }
    const struct best_variant best = best_variant_of(measured, pane->form.options.calls);
    const unsigned undecided = best.kind == BEST_TIE ? STYLE_TEXT : STYLE_WARNING;
    canvas_text(&inside, 0, 0, STYLE_BOLD | (best.kind == BEST_WIN ? STYLE_GOOD : undecided),
                headline);
    const int left = draw_names(&inside, 2, sweep, measured.selection);
    const struct canvas beside_names = canvas_columns(&inside, left, inside.width);
    const int rows = (int)measured.selection->row_count;
    int y = draw_figures(&beside_names, 1, measured);
    y = draw_remarks(&inside, y + (inside.height > y + 3), pane, &selection);
    if (y + rows + 2 > inside.height || beside_names.width < LEAST_RANGE_WIDTH)
        return;
    y += y + rows + 2 < inside.height;
    draw_names(&inside, y + 1, sweep, measured.selection);
    const struct canvas ranges = canvas_columns(&beside_names, 1, beside_names.width);
    draw_ranges(&ranges, y, measured);
}
