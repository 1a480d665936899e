/* The machine's history: benefit against size, and prediction against outcome. */
#include "tui/views/fusion/fusion.h"
#include "tui/widgets/chart.h"

enum { LINE_POINTS = 48 };

#define SIZE_MARGIN 1.5

struct curves {
    struct point threshold[LINE_POINTS], predicted[LINE_POINTS];
};

static struct curves trace_curves(const struct fusion_run *run, const struct fusion *fusion,
                                  const struct scale *sizes)
{
    const struct fusion_key key = fusion->key;
    struct problem problem = fusion->problem;
    struct curves curves;
    problem.batch = 1;
    for (size_t i = 0; i < LINE_POINTS; i++) {
        const double size = scale_value(sizes, (double)i / (LINE_POINTS - 1));
        const struct prediction prediction =
            fusion_history_predict(run->history, &key, size, run->rules.learning_rate);
        problem.out = (size_t)size;
        curves.threshold[i] = (struct point){
            size, isnan(run->rules.threshold) ? fusion_threshold(fusion->workload, &problem)
                                              : run->rules.threshold};
        curves.predicted[i] =
            (struct point){size, prediction.records > 0 ? prediction.benefit : (double)NAN};
    }
    return curves;
}

static void reach(struct scale *sizes, double size)
{
    sizes->low = fmin(sizes->low, size / SIZE_MARGIN);
    sizes->high = fmax(sizes->high, size * SIZE_MARGIN);
}

/* Covers every planned size, so that the axis does not move as results come in. */
static struct scale planned_sizes(const struct fusion_state *state, const struct workload *workload)
{
    struct scale sizes = {NAN, NAN, true, NULL};
    for (const struct fusion_row *row = state->rows; row < state->rows + state->count; row++)
        if (row->fusion.workload == workload)
            reach(&sizes, row->fusion.size);
    return sizes;
}

void fusion_draw_benefits(struct canvas canvas, const struct pane *pane)
{
    const struct fusion_run *const run = &fusion_of(pane)->run;
    const struct fusion fusion = fusion_row_at(pane, fusion_of(pane)->table.selected).fusion;
    const struct fusion_key key = fusion.key;
    struct scale sizes = planned_sizes(fusion_of(pane), fusion.workload);
    struct point history[FUSION_RECORDS_KEPT];
    size_t count = 0;
    for (size_t i = run->history->count; i-- > 0 && count < FUSION_RECORDS_KEPT;) {
        const struct fusion_record *const record = &run->history->records[i];
        if (!fusion_key_equals(&record->key, &key) || !fusion_record_is_trusted(record))
            continue;
        history[count++] = (struct point){record->size, record->benefit};
        reach(&sizes, record->size);
    }
    const struct curves curves = trace_curves(run, &fusion, &sizes);
    const struct point selected = {fusion.size, fusion_estimate(&fusion).value};
    const struct formatted title = formatted("Time saved by fusing %s", fusion.workload->name);
    chart_draw(canvas,
               &(struct chart){
                   {units_count, CHART_LOGARITHMIC, "size"},
                   {format_tick, CHART_FROM_ZERO, title.text},
                   .note = count > 0 ? "● history  ■ selected" : "no reliable history yet",
                   .series_count = count > 0 ? 4 : 0,
                   .series = {{"must save", STYLE_WARNING, curves.threshold, LINE_POINTS, true, 0},
                              {"predicted", STYLE_FAINT, curves.predicted, LINE_POINTS, true, 0},
                              {NULL, STYLE_ACCENT, history, count, false, U'●'},
                              {NULL, STYLE_BOLD, &selected, 1, false, U'■'}},
               });
}

/* Plots the same predictions that the median error is computed from. */
void fusion_draw_predictions(struct canvas canvas, const struct pane *pane)
{
    const struct fusion_history *const history = fusion_of(pane)->run.history;
    const struct fusion fusion = fusion_row_at(pane, fusion_of(pane)->table.selected).fusion;
    const struct fusion_key key = fusion.key;
    const struct prediction_accuracy accuracy = fusion_history_accuracy(history);
    struct point others[FUSION_RECORDS_USED], own[FUSION_RECORDS_USED];
    size_t other_count = 0, own_count = 0;
    double least = NAN, most = NAN;
    for (size_t i = history->count; i-- > 0 && other_count + own_count < accuracy.predictions;) {
        const struct fusion_record *const record = &history->records[i];
        if (isnan(record->predicted) || !fusion_record_is_trusted(record))
            continue;
        *(fusion_key_equals(&record->key, &key) ? &own[own_count++] : &others[other_count++]) =
            (struct point){record->predicted, record->benefit};
        least = fmin(least, fmin(record->predicted, record->benefit));
        most = fmax(most, fmax(record->predicted, record->benefit));
    }
    const struct point exact[] = {{least, least}, {most, most}};
    const struct formatted note = formatted("last %zu: median error %.1f %% points",
                                            accuracy.predictions, 100 * accuracy.median_error);
    chart_draw(canvas,
               &(struct chart){
                   {format_tick, CHART_LINEAR, "predicted"},
                   {format_tick, CHART_LINEAR, "Measured saving"},
                   .note = accuracy.predictions > 0 ? note.text : "",
                   .series_count = 3,
                   .series = {{"as predicted", STYLE_BORDER, exact, 2, true, 0},
                              {"others", STYLE_TEXT, others, other_count, false, 0},
                              {fusion.workload->name, STYLE_ACCENT, own, own_count, false, U'●'}},
               });
}
