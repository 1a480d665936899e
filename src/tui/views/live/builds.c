/* A plugin's newest build against the kernels that it is compared with, and its earlier builds. */
#include "tui/views/live/live.h"

#include <string.h>

#include "base/sizes.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/box.h"

enum {
    RIVAL_END = 26,
    RATIO_END = 33,
    VERDICT_X = 50,
    NUMBER_END = 5,
    TIME_X = 7,
    MEDIAN_END = 25,
    CHANGE_END = 34,
    WORDS_X = 36,
    BAR_X = 55,
    AIRY_ROWS = 4, /* with this many rows, the history gets headings */
};

static int draw_comparison(struct canvas inside, int y, const struct case_result *result,
                           const struct comparison *versus, unsigned rival)
{
    if (!versus->exists)
        return y;
    const struct variant *const other = &result->variants[versus->other].variant;
    const struct canvas name = canvas_part(inside, (struct rect){0, y, RIVAL_END, 1});
    int x = canvas_text(name, 0, 0, STYLE_TEXT, "against ");
    x = canvas_text(name, x, 0, style_of_variant(versus->other), other->name);
    if (other->plugin.is_previous)
        canvas_print(name, x, 0, STYLE_FAINT, " (build %u)", rival);
    if (isnan(versus->speedup.low)) {
        canvas_text_right(inside, RATIO_END, y, STYLE_FAINT, "-");
        return y + 1;
    }
    canvas_text_right(inside, RATIO_END, y, STYLE_BOLD,
                      formatted("%s×", units_ratio(versus->speedup.value).text).text);
    canvas_print(inside, RATIO_END + 2, y, STYLE_FAINT, "%s–%s",
                 units_ratio(versus->speedup.low).text, units_ratio(versus->speedup.high).text);
    canvas_text(inside, VERDICT_X, y, style_of_verdict(versus->verdict),
                verdict_name(versus->verdict));
    return y + 1;
}

static int draw_newest(struct canvas inside, const struct builds *builds,
                       const struct case_result *result)
{
    static const enum versus rivals[] = {VERSUS_PREVIOUS, VERSUS_OURS, VERSUS_BASELINE};
    const struct build *const build = &builds->newest_first[0];
    const struct variant_result *const row = builds_row(builds, result);
    const unsigned style =
        build->versus.exists ? style_of_verdict(build->versus.verdict) : (unsigned)STYLE_ACCENT;
    canvas_text(inside, 0, 0, STYLE_BOLD | (*build->fault.message ? STYLE_BAD : style),
                builds_headline(builds).text);
    if (*build->fault.message)
        return paragraph_draw(inside, 1, STYLE_TEXT, build->fault.message);
    int y = 1;
    for (size_t i = 0; row && i < COUNT_OF(rivals); i++)
        y = draw_comparison(inside, y, result, &row->versus[rivals[i]], build->rival);
    return y;
}

/* NaN if the build was timed on another case, since the medians cannot be compared. */
static double median_in(const struct build *build, const struct case_title *title)
{
    return strcmp(build->title.text, title->text) == 0 ? build->median_ns : (double)NAN;
}

static void draw_change(struct canvas line, const struct build *build)
{
    if (!build->versus.exists)
        return;
    const unsigned style = style_of_verdict(build->versus.verdict);
    const double change = 1 / build->versus.speedup.value - 1;
    canvas_text_right(
        line, CHANGE_END, 0, style,
        formatted("%c%s", change < 0 ? '-' : '+', units_percent(fabs(change)).text).text);
    const int x = canvas_text(line, WORDS_X, 0, style, verdict_name(build->versus.verdict));
    canvas_print(line, x, 0, STYLE_FAINT, " vs %u", build->rival);
}

static void draw_build(struct canvas line, const struct build *build,
                       const struct case_title *title, double longest_ns, unsigned bar_style)
{
    canvas_text_right(line, NUMBER_END, 0, STYLE_BOLD, units_count(build->number).text);
    canvas_text(line, TIME_X, 0, STYLE_FAINT, format_time_of_day(build->loaded).text);
    if (*build->fault.message) {
        canvas_text(line, TIME_X + 11, 0, STYLE_BAD, build->fault.message);
        return;
    }
    if (isnan(build->median_ns)) {
        canvas_text_right(line, MEDIAN_END, 0, STYLE_FAINT, "-");
        return;
    }
    canvas_text_right(line, MEDIAN_END, 0, STYLE_TEXT, units_duration(build->median_ns).text);
    draw_change(line, build);
    const double share = median_in(build, title) / longest_ns;
    if (isnan(share)) {
        canvas_text(line, BAR_X, 0, STYLE_FAINT, build->title.text);
        return;
    }
    bars_meter(line, (struct rect){BAR_X, 0, line.width - BAR_X, 1}, share, bar_style);
}

static void draw_history(struct canvas part, const struct builds *builds,
                         const struct case_result *result)
{
    const struct case_title title = case_title(result->workload, &result->problem);
    const struct variant_result *const row = builds_row(builds, result);
    const int top = part.height > AIRY_ROWS ? 2 : part.height == AIRY_ROWS;
    const int count = int_min((int)builds->count, part.height - top);
    if (top > 0)
        canvas_text(part, 0, top - 1, STYLE_FAINT, "build  loaded      median   change  verdict");
    double longest_ns = NAN;
    for (int i = 0; i < count; i++)
        longest_ns = fmax(longest_ns, median_in(&builds->newest_first[i], &title));
    for (int i = 0; i < count; i++) {
        const struct canvas line = canvas_rows(part, top + i, 1);
        draw_build(line, &builds->newest_first[i], &title, longest_ns,
                   i == 0 && row ? style_of_variant((size_t)(row - result->variants))
                                 : (unsigned)STYLE_FAINT);
    }
}

void live_builds(struct canvas canvas, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    const struct builds *const builds = plugin_builds_find(
        &pane->plugin_builds, &result->variants[live_of(pane)->selected].variant);
    if (!builds) {
        box_placeholder(canvas, "Builds",
                        "--plugin adds your own kernel: see `loraprof new-plugin`");
        return;
    }
    const char *const path = builds->watch.path.text;
    const struct formatted title = formatted("Builds of %.60s", basename(path));
    const struct canvas inside = box_draw(
        canvas, title.text, plugin_is_python(path) ? "save it to reload" : "rebuild it to reload");
    const int y = draw_newest(inside, builds, result);
    draw_history(canvas_rows(inside, y, inside.height - y), builds, result);
}
