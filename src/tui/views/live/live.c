#include "tui/views/live/live.h"

#include "features/fusion/decision.h"
#include "report/remarks.h"
#include "report/wording.h"
#include "tui/input.h"
#include "tui/widgets/box.h"

#define LEAST_CASE_NS (3 * NS_PER_S)
#define MOST_CASE_NS (15 * NS_PER_S)

enum { LEAST_HEIGHT = 12, SNUG_HEIGHT = 21 };

void live_no_samples(struct canvas canvas, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    const bool has_ended =
        result->phase == PHASE_DONE || result->variants[live_of(pane)->selected].failed;
    paragraph_placeholder(
        canvas,
        has_ended ? "no samples" : formatted("no samples yet: %s", phase_name(result->phase)).text);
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

enum {
    TWO_COLUMNS_WIDTH = 72,
    WORDY_WIDTH = 74,
    THREE_COLUMNS_WIDTH = 180,
    LEAST_PLOTS_HEIGHT = 6,
    LEAST_ADVICE_HEIGHT = 4,
    MOST_ADVICE_HEIGHT = 12,
    MOST_WORDY_HEIGHT = 16,
    MOST_CHECK_ROWS = 6,
    LEAST_TIMELINE_HEIGHT = 12,
    SNUG_LOWER_HEIGHT = 13,  /* what plots and advice share at 80x24 */
    ROOMY_LOWER_HEIGHT = 16, /* from here on, the table has a row for its headings */
    TALL_PLOTS_HEIGHT = 28,  /* from here on, the timeline shows even when not watching */
};

static int side_width(int width)
{
    return width < TWO_COLUMNS_WIDTH ? 0 : int_max(32, width * 35 / 100);
}

static int variants_height(int rows, int room)
{
    if (room >= rows + BOX_EDGES + 1 + ROOMY_LOWER_HEIGHT)
        return rows + BOX_EDGES + 1;
    const int height = int_min(rows + BOX_EDGES, int_max(8, room - SNUG_LOWER_HEIGHT));
    return room - height < LEAST_ADVICE_HEIGHT ? room : height;
}

static int advice_height(int room, const struct layout_request *request)
{
    const bool is_plain = request->advice == ADVICE_PLAIN;
    if (room < LEAST_PLOTS_HEIGHT)
        return room;
    if (room < LEAST_PLOTS_HEIGHT + LEAST_ADVICE_HEIGHT)
        return request->watching || (is_plain && request->check_rows == 0) ? 0 : room;
    if (is_plain)
        return int_clamp(room * 5 / 12, LEAST_ADVICE_HEIGHT, MOST_ADVICE_HEIGHT);
    return int_min(int_min(room / 2 + 1, room - LEAST_PLOTS_HEIGHT), MOST_WORDY_HEIGHT);
}

/* In a short window the checks push out the plots, but not the advice. */
static int checks_height(int rows, int room)
{
    const int height =
        int_min(int_min(rows, MOST_CHECK_ROWS) + BOX_EDGES, room - LEAST_PLOTS_HEIGHT);
    return height > BOX_EDGES ? height : 0;
}

/* The builds take the decision's place, unless there is room for both. */
static void place_advice(struct rect room, const struct layout_request *request,
                         struct rect *panels)
{
    const int side = side_width(room.width);
    const bool has_builds = request->advice == ADVICE_BUILDS;
    if (has_builds && room.width >= THREE_COLUMNS_WIDTH) {
        panels[PANEL_MACHINE] = rect_take_right(&room, room.width / 4);
        panels[PANEL_DECISION] = rect_take_right(&room, room.width * 2 / 5);
    } else if (request->advice == ADVICE_PLAIN || room.width - side >= WORDY_WIDTH) {
        panels[PANEL_MACHINE] = rect_take_right(&room, side);
    }
    panels[has_builds ? PANEL_BUILDS : PANEL_DECISION] = room;
}

static void place_plots(struct rect room, const struct layout_request *request, struct rect *panels)
{
    const int side = side_width(room.width);
    const int histograms_height = int_max(2 * request->variant_rows, 6) + BOX_EDGES;
    const bool stacks = room.height >= histograms_height + LEAST_TIMELINE_HEIGHT &&
                        (request->watching || room.height >= TALL_PLOTS_HEIGHT);
    if (request->watching && !stacks) {
        panels[PANEL_LATENCY] = rect_take_right(&room, room.width - side >= WORDY_WIDTH ? side : 0);
        panels[PANEL_TIMELINE] = room;
        return;
    }
    if (stacks)
        panels[PANEL_TIMELINE] = rect_take_bottom(
            &room, request->watching ? int_min(room.height * 3 / 5, room.height - histograms_height)
                                     : room.height / 3);
    panels[PANEL_CONVERGENCE] = rect_take_right(&room, side);
    panels[PANEL_LATENCY] = room;
}

void layout_live(struct rect room, struct layout_request request, struct rect *panels)
{
    const int snug_height = request.variant_rows + BOX_EDGES + SNUG_LOWER_HEIGHT;
    if (room.height >= snug_height + request.warning_rows)
        panels[PANEL_WARNING] = rect_take_top(&room, request.warning_rows);
    panels[PANEL_VARIANTS] =
        rect_take_top(&room, variants_height(request.variant_rows, room.height));
    panels[PANEL_CHECKS] = rect_take_top(&room, checks_height(request.check_rows, room.height));
    place_advice(rect_take_bottom(&room, advice_height(room.height, &request)), &request, panels);
    place_plots(room, &request, panels);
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
    const bool weighs_loss = result->problem.dtype != DTYPE_F32 && decision_applies(result);
    const enum advice_room advice = weighs_loss ? ADVICE_WORDY : ADVICE_PLAIN;
    places[PANEL_EARLIER] = rect_take_bottom(&room, earlier_rows(pane, room.height));
    layout_live(room,
                (struct layout_request){
                    .variant_rows = (int)result->row_count,
                    .warning_rows = paragraph_height(warning.text, room.width - 2),
                    .watching = pane->form.options.watch,
                    .check_rows = live_check_rows(pane, room.width),
                    .advice = pane->plugin_builds.count > 0 ? ADVICE_BUILDS : advice,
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
    if (!options->time_given)
        spec->rules.max_ns = MOST_CASE_NS;
}

static struct case_source cases_of(struct pane *pane)
{
    return (struct case_source){pane, count_one, .give = give_case};
}

/* The user's own kernel, where there is one. */
static size_t first_selected(const struct case_result *result)
{
    for (size_t row = 0; row < result->row_count; row++)
        if (result->variants[row].variant.plugin.path)
            return row;
    return primary_row(result);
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
    if (live->workload != spec.workload || live->selected >= result->row_count)
        live->selected = first_selected(result);
    live->workload = spec.workload;
    return true;
}

static void select_row(struct pane *pane, int key)
{
    const size_t rows = pane->snapshot.result.row_count;
    size_t *const selected = &live_of(pane)->selected;
    *selected = input_cycle(*selected, rows, key == INPUT_DOWN || key == 'j');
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

static void click(struct pane *pane, struct hit hit)
{
    live_of(pane)->selected = hit.index;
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
    [PANEL_BUILDS] = {live_builds, .applies = pane_follows_plugins},
    [PANEL_CHECKS] = {live_checks, .is_text = true, .applies = has_checks},
};

static const struct field *const fields[] = {
    &workload_field, &in_field,    &out_field,     &rank_field,   &batch_field, &adapters_field,
    &dtype_field,    &cache_field, &threads_field, &launch_field, &calls_field, NULL,
};

static const struct action actions[] = {
    {"Up Down k j", "Select a variant", "Variant", 8, select_row, .footer_key = "Up/Down"},
    {"w", "Watch: keep measuring, and plot latency over time", "Watch", 4, .run = toggle_watch},
    {"p", "Switch between histograms and percentiles (for the tail)", "Tail", 5,
     .run = toggle_percentiles},
    {"b", "Pin this case, to compare later cases with it", "Pin", 5, .run = live_toggle_pin},
    {"B", "List the earlier cases, and pin or unpin them", "Kept", 9, .run = live_list_kept},
    {.run = NULL},
};

static const struct term glossary[] = {
    {"speedup", "The baseline's time over this one's, from paired rounds"},
    {"95% CI", "Where the typical speedup of repeated runs on this machine should lie"},
    {"noise", "The part of that interval which more rounds can narrow"},
    {"verdict", "Faster or slower beyond a 3% margin; same within it"},
    {"overhead", "The time added to the same kernels without the adapter"},
    {UNSURE_MARK, "After a figure: " UNSURE_MEANING},
    {"roofline", "The share reached of the peak that limits it: compute or memory"},
    {"CV", "The samples' standard deviation over their mean"},
    {"IPC", "Instructions per cycle, where the CPU's counters can be read"},
    {"NAME~", "The plugin's last good build, measured in the same rounds"},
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
    .fields = fields,
    .first_focus = &rank_field,
    .actions = actions,
    .click = click,
    .own_export = {"summary", "a row for each variant, as from `run`", write_summary},
    .glossary = glossary,
};
