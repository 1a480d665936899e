#include "tui/views/live/live.h"

#include "features/fusion/decision.h"
#include "features/run/answer.h"
#include "features/run/report.h"
#include "features/run/summary.h"
#include "report/case_columns.h"
#include "report/remarks.h"
#include "report/wording.h"
#include "tui/widgets/answer.h"
#include "tui/widgets/box.h"

#define LEAST_CASE_NS (1500 * NS_PER_MS)
#define MOST_CASE_NS (15 * NS_PER_S)

enum { LEAST_HEIGHT = 12, SNUG_HEIGHT = 21 };

void live_no_samples(struct canvas canvas, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    const bool has_ended =
        result->phase == PHASE_DONE || result->variants[live_of(pane)->selected].failed;
    paragraph_placeholder(
        canvas, has_ended ? "no samples"
                          : formatted("no samples yet: %s", remark_on_progress(result).text).text);
}

int live_name_width(const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    int width = 8;
    for (size_t row = 0; row < result->row_count; row++)
        width = int_max(width, canvas_text_width(result->variants[row].variant.name));
    return width;
}

static struct formatted warning_of(const struct pane *pane)
{
    const bool is_weak = *pane->facts.weak_baseline && case_uses_blas(&pane->snapshot.result);
    return is_weak ? formatted("! Weak baseline: %s", pane->facts.weak_baseline)
                   : (struct formatted){""};
}

static void draw_warning(struct canvas canvas, const struct pane *pane)
{
    const struct canvas rows = canvas_columns(canvas, 1, canvas.width - 2);
    canvas_clear(canvas);
    paragraph_draw(rows, 0, STYLE_WARNING | STYLE_BOLD, warning_of(pane).text);
}

static struct answer answer_of(const struct pane *pane)
{
    return case_answer(&pane->snapshot.result, pane->form.options.calls);
}

static void draw_answer(struct canvas canvas, const struct pane *pane)
{
    const struct answer answer = answer_of(pane);
    answer_draw(canvas, &answer, pane->snapshot.result.rounds >= PAIRED_MIN_ROUNDS ? "f: why" : "");
}

/* In a small window only pinned cases get a row. */
static int earlier_rows(const struct pane *pane, int room)
{
    const int pins = room > LEAST_HEIGHT ? live_pin_count(pane) : 0;
    const bool has_previous =
        kept_cases_previous_shape(&live_of(pane)->kept_cases, &pane->snapshot.result);
    return int_max(pins, has_previous && room > SNUG_HEIGHT);
}

/* Where the warning has no rows of its own, it goes on the table's bottom edge. */
static void lay_out(const struct pane *pane, struct rect room, struct rect *places)
{
    const struct formatted warning = warning_of(pane);
    const struct case_result *const result = &pane->snapshot.result;
    const struct answer answer = answer_of(pane);
    places[PANEL_EARLIER] = rect_take_bottom(&room, earlier_rows(pane, room.height));
    layout_live(room,
                (struct layout_request){
                    .variant_rows = (int)result->row_count,
                    .warning_rows = paragraph_height(warning.text, room.width - 2),
                    .watching = pane->form.options.watch,
                    .check_rows = live_check_rows(pane, room.width),
                    .has_builds = pane->plugin_builds.count > 0,
                    .answer_rows = answer_height(&answer, room.width),
                },
                places);
    const struct rect table = places[PANEL_VARIANTS];
    if (*warning.text && rect_is_empty(places[PANEL_WARNING]))
        places[PANEL_WARNING] =
            (struct rect){BOX_MARGIN, table.y + table.height - 1, table.width - 2 * BOX_MARGIN, 1};
}

static size_t count_one(const void *context)
{
    (void)context;
    return 1;
}

static void keep_case(struct pane *pane)
{
    kept_cases_add(&live_of(pane)->kept_cases, &pane->snapshot);
}

/* The snapshot still holds what an interrupted case had measured. */
static void give_case(void *context, size_t index, struct case_spec *spec)
{
    const struct options *const options = &((const struct pane *)context)->form.options;
    keep_case(context);
    plan_case(&options->plan, index, spec);
    spec->rules.min_ns = LEAST_CASE_NS;
    /* Cold weights need no long turn to warm them. */
    spec->rules.has_short_rounds =
        spec->problem.cache == CACHE_COLD && spec->workload->device == DEVICE_CPU;
    if (!options->time_given)
        spec->rules.max_ns = MOST_CASE_NS;
}

static struct case_source cases_of(struct pane *pane)
{
    return (struct case_source){pane, count_one, .give = give_case};
}

static void follow_answer(struct pane *pane)
{
    if (!live_of(pane)->user_has_selected)
        live_of(pane)->selected = case_answer_row(&pane->snapshot.result);
}

static bool start(struct pane *pane, struct error *error)
{
    (void)error;
    struct live *const live = live_of(pane);
    struct case_result *const result = &pane->snapshot.result;
    struct case_spec spec;
    give_case(pane, 0, &spec);
    plugin_builds_use_newest(&pane->plugin_builds, &spec);
    plugin_builds_add_rivals(&pane->plugin_builds, &spec);
    result_init(result, &spec);
    live->user_has_selected &=
        live->workload == spec.workload && live->selected < result->row_count;
    if (!live->user_has_selected)
        live->selected = case_answer_row(result);
    live->workload = spec.workload;
    return true;
}

static void toggle_watch(struct pane *pane, int key)
{
    (void)key;
    ui_toggle_option(pane, "--watch");
}

static void toggle_percentiles(struct pane *pane, int key)
{
    (void)key;
    live_of(pane)->shows_percentiles = !live_of(pane)->shows_percentiles;
}

static void print_report(const struct pane *pane, struct printer *printer)
{
    const struct case_result *const result = &pane->snapshot.result;
    const struct options *const options = &pane->form.options;
    if (!result->workload || (result->rounds == 0 && result->stop != STOP_ERROR))
        return;
    case_report_print(printer, result, options->calls, &options->model, &options->adapter);
    for (size_t row = 0; row < result->row_count && result->stop != STOP_ERROR; row++) {
        struct check checks[MAX_CHECKS];
        case_report_print_checks(printer, result, row, checks,
                                 budgets_check_row(&options->budgets, result, row, checks));
    }
    if (result->stop != STOP_ERROR && decision_applies(result))
        case_report_print_decision(printer, result, options->calls);
    struct run_summary summary = {.cases = 0};
    run_summary_add(&summary, result);
    run_summary_print(printer, &summary);
}

static bool write_summary(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    const struct case_rows rows = pane_case_rows(pane, &pane->snapshot.result);
    return exporter_write(exporter, columns_of(&rows), error);
}

static bool has_checks(const struct pane *pane)
{
    return live_check_rows(pane, CANVAS_MAX_SIDE) > 0;
}

static const struct panel panels[PANEL_COUNT + 1] = {
    [PANEL_VARIANTS] = {.draw = live_variants},
    [PANEL_LATENCY] = {.draw = live_latency},
    [PANEL_CONVERGENCE] = {.draw = live_convergence},
    [PANEL_TIMELINE] = {.draw = live_over_time},
    [PANEL_DECISION] = {live_decision, .is_text = true},
    [PANEL_MACHINE] = {.draw = live_machine},
    [PANEL_WARNING] = {draw_warning, .is_strip = true},
    [PANEL_EARLIER] = {live_earlier, .is_strip = true},
    [PANEL_ANSWER] = {draw_answer, .is_strip = true},
    [PANEL_BUILDS] = {live_builds, .applies = pane_follows_plugins},
    [PANEL_CHECKS] = {live_checks, .is_text = true, .applies = has_checks},
};

static const struct field *const fields[] = {
    &workload_field, &in_field,    &out_field,   &rank_field,    &batch_field,
    &adapters_field, &dtype_field, &cache_field, &threads_field, &adapter_dtype_field,
    &launch_field,   &calls_field, NULL,
};

static const struct action actions[] = {
    {"Up Down k j", "Select a row", "Row", 8, live_select_row, .footer_key = "Up/Down"},
    {"w", "Watch: keep measuring, and plot latency over time", "Watch", 4, .run = toggle_watch},
    {"p", "Switch between histograms and percentiles (for the tail)", "Tail", 5,
     .run = toggle_percentiles},
    {"b", "Pin this case, to compare later cases with it", "Pin", 5, .run = live_toggle_pin},
    {"B", "List the earlier cases, and pin or unpin them", "Kept", 9, .run = live_list_kept},
    {.run = NULL},
};

static const struct term glossary[] = {
    {"openblas", "The layer and its adapter on OpenBLAS: the baseline for speedups"},
    {"dense", "The layer on OpenBLAS with no adapter: a reference, so it has no verdict"},
    {"base", "The layer on loraprof's own kernel with no adapter: a reference too"},
    {"separate", "That kernel, and then the adapter in a second pass over the output"},
    {"fused", "The layer and the adapter together, in one pass over the output"},
    {"merged", "The layer alone, after the adapter has been added into its weights"},
    {"overhead", "The time that the adapter adds to the same kernel without it"},
    {UNSURE_MARK, "After a figure: " UNSURE_MEANING},
    {"speedup", "The baseline's time over this row's. The rows take turns, in rounds"},
    {"speedup CI", "Its 95% interval: the range for the typical result of repeated runs here"},
    {"verdict", "Faster or slower if that whole range is beyond 3%, and same if it is all within"},
    {"settled",
     "More rounds would hardly change it: their noise is under 2%, or under 5% where two "
     "rows are over 25% apart and so need less precision"},
    {"p99", "One call in 100 is slower than this"},
    {"CV", "How much single calls vary: their standard deviation over their mean"},
    {"roofline", "The share reached of the peak that limits it: compute or memory"},
    {"IPC", "Instructions per cycle, where the CPU's counters can be read"},
    {"cold", "The weights come from memory, as in a whole model; warm ones may stay in the cache"},
    {"calls", "Calls that one adapter serves before it is swapped"},
    {0},
};

const struct view live_view = {
    .key = '1',
    .name = "Live",
    .panels = panels,
    .lay_out = lay_out,
    .command = "run",
    .options = FOR_RUN,
    .implied = "--calls",
    .defaults = (const struct term[]){{"--time", "15s"}, {0}},
    .is_one_case = true,
    .state_bytes = sizeof(struct live),
    .start = start,
    .stop = keep_case,
    .cases = cases_of,
    .follow = follow_answer,
    .fields = fields,
    .first_focus = &rank_field,
    .actions = actions,
    .click = live_click,
    .own_export = {"summary", "a row for each variant, as from `run`", write_summary},
    .report = print_report,
    .glossary = glossary,
};
