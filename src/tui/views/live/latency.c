/* Each variant's latency, as a histogram or by percentile. */
#include "tui/views/live/live.h"

#include "features/live/percentile.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/box.h"
#include "tui/widgets/chart.h"

/* The axis covers each p99 up to this many medians; beyond that it would squeeze the rest. */
#define LONGEST_TAIL 3.0

enum { BEYOND_WIDTH = 6, TALLEST_HISTOGRAM = 24, WORDY_WIDTH = 64 };

/* The row of the same name in a pinned case, or NULL. */
static const struct kept_variant *pinned(const struct pane *pane, size_t row, int pin)
{
    const struct kept_case *const kept = kept_cases_pinned(&live_of(pane)->kept_cases, pin);
    return kept ? kept_cases_variant(kept, pane->snapshot.result.variants[row].variant.name) : NULL;
}

static void widen(double *least, double *most, const struct latency *ns)
{
    *least = fmin(*least, ns->min);
    *most = fmax(*most, fmin(fmin(ns->p99, ns->max), LONGEST_TAIL * ns->median));
}

static bool find_scale(const struct pane *pane, struct scale *scale)
{
    const struct case_result *const result = &pane->snapshot.result;
    double least = NAN, most = NAN;
    for (size_t row = 0; row < result->row_count; row++) {
        if (!live_has_samples(&result->variants[row]))
            continue;
        widen(&least, &most, &result->variants[row].ns);
        for (int pin = 'A'; pin < 'A' + MAX_PINS; pin++)
            if (pinned(pane, row, pin))
                widen(&least, &most, &pinned(pane, row, pin)->ns);
    }
    if (isnan(least))
        return false;
    *scale = scale_of_durations(least, most);
    return true;
}

/* The pinned cases lie behind, faint, each with its letter at p50. */
static void draw_bars(struct canvas plot, const struct pane *pane, size_t row,
                      const struct scale *scale, const struct density *own)
{
    struct density density;
    density_floor(plot);
    for (int pin = 'A'; pin < 'A' + MAX_PINS; pin++) {
        const struct kept_variant *const kept = pinned(pane, row, pin);
        if (!kept)
            continue;
        density_rebin(&density, &kept->histogram, scale, kept->resolution_ns, plot.width);
        density_shadow(plot, &density);
    }
    density_draw(plot, own, style_of_variant(row));
    for (int pin = 'A'; pin < 'A' + MAX_PINS; pin++)
        if (pinned(pane, row, pin))
            density_mark(plot, scale_step(scale, pinned(pane, row, pin)->ns.median, plot.width),
                         STYLE_BOLD, (uint32_t)pin);
}

enum { MARKED_P99 = 1, MARKED_BEYOND = 2 };

/* Returns the marks that it drew, other than the median's. */
static unsigned draw_histogram(struct canvas strip, struct rect place, const struct pane *pane,
                               size_t row, const struct scale *scale)
{
    const struct case_result *const result = &pane->snapshot.result;
    const struct variant_result *const variant = &result->variants[row];
    const unsigned style = style_of_variant(row);
    const int foot = strip.height - 1;
    canvas_mark(strip, canvas_rect(strip), HIT_ROW, row);
    canvas_text(strip, 0, foot,
                style | (row == live_of(pane)->selected ? STYLE_BOLD | STYLE_REVERSE : 0),
                variant->variant.name);
    if (!live_has_samples(variant)) {
        canvas_text(strip, place.x, foot, STYLE_FAINT, variant->failed ? "failed" : "no samples");
        return 0;
    }
    const struct canvas plot = canvas_part(strip, place);
    struct density density;
    density_rebin(&density, &pane->snapshot.plots[row].histogram, scale,
                  result->clock_cost_ns / (double)variant->calls_per_sample, plot.width);
    draw_bars(plot, pane, row, scale, &density);

    const int p50_x = scale_step(scale, variant->ns.median, plot.width);
    const int p99_x = scale_step(scale, variant->ns.p99, plot.width);
    const bool has_p99 = variant->ns.p99 <= scale->high && p99_x != p50_x;
    if (has_p99)
        density_mark(plot, p99_x, style, U'◇');
    density_mark(plot, p50_x, style, U'◆');
    if (density.beyond == 0)
        return has_p99 ? MARKED_P99 : 0;
    const int end = canvas_print(strip, place.x + place.width, foot, STYLE_FAINT, "›%s",
                                 units_count((double)density.beyond).text);
    if (variant->ns.p99 > scale->high)
        canvas_put(strip, end, foot, style, U'◇');
    return MARKED_BEYOND | (has_p99 || variant->ns.p99 > scale->high ? MARKED_P99 : 0);
}

static bool shows_group_means(const struct case_result *result)
{
    for (size_t row = 0; row < result->row_count; row++)
        if (live_has_samples(&result->variants[row]) && result->variants[row].calls_per_sample > 1)
            return true;
    return false;
}

static struct formatted title_of(const struct case_result *result, int width, bool in_logs)
{
    const char *const means = width < WORDY_WIDTH ? "Group means" : "Latency as group means";
    return formatted("%s%s", shows_group_means(result) ? means : "Latency",
                     in_logs ? ", log axis" : "");
}

/* On the top edge, with only the marks that are drawn. */
static void draw_legend(struct canvas canvas, const char *title, unsigned marks)
{
    const int room = canvas.width - canvas_text_width(title) - 4 * BOX_MARGIN;
    struct formatted legend = formatted(" ◆ median %s", marks & MARKED_P99 ? "◇ p99 " : "");
    const struct formatted whole = formatted("%s› calls off the axis ", legend.text);
    const struct formatted brief = formatted("%s› slower ", legend.text);
    if (marks & MARKED_BEYOND && canvas_text_width(brief.text) <= room)
        legend = canvas_text_width(whole.text) <= room ? whole : brief;
    if (canvas_text_width(legend.text) > room)
        legend = formatted(" ◆ p50 %s", marks & MARKED_P99 ? "◇ p99 " : "");
    if (canvas_text_width(legend.text) <= room)
        canvas_text_right(canvas, canvas.width - BOX_MARGIN, 0, STYLE_FAINT, legend.text);
}

static void draw_histograms(struct canvas canvas, const struct pane *pane)
{
    const struct case_result *const result = &pane->snapshot.result;
    struct scale scale;
    if (!find_scale(pane, &scale)) {
        live_no_samples(box_draw(canvas, "Latency", ""), pane);
        return;
    }
    const struct formatted title = title_of(result, canvas.width, scale.logarithmic);
    box_draw(canvas, title.text, "");

    const struct canvas area = box_inside_and_edge(canvas);
    const int count = (int)result->row_count, room = int_min(count, area.height - 1);
    const int height = int_clamp((area.height - 1) / count, 1, TALLEST_HISTOGRAM);
    const int axis_height = area.height - room * height > 2 ? 2 : 1;
    const int axis_y = area.height - (axis_height == 2 ? 3 : 1);
    const int left = live_name_width(pane) + 1;
    const struct rect place = {left, 0, area.width - left - BEYOND_WIDTH, height};

    const int first = scroll_start((int)live_of(pane)->selected, count, room);
    unsigned marks = 0;
    for (int i = 0; i < room; i++) {
        const struct canvas strip = canvas_rows(area, axis_y - (room - i) * height, height);
        marks |= draw_histogram(strip, place, pane, (size_t)first + (size_t)i, &scale);
    }
    draw_legend(canvas, title.text, marks);
    const struct canvas axis =
        canvas_part(area, (struct rect){left, axis_y, place.width, axis_height});
    scale_draw(axis, &scale);
}

enum { POINTS = 96 };

/* Evenly spaced in logs, from the least sample to the greatest that has a percentile. */
static struct chart_series series_of(const struct histogram_digest *digest, const char *name,
                                     unsigned style, struct point *points)
{
    const double reach = percentile_limit(digest);
    for (int i = 0; i < POINTS; i++) {
        const double one_in = i == POINTS - 1 ? reach : pow(reach, (double)i / (POINTS - 1));
        points[i] = (struct point){one_in, percentile_value(digest, one_in)};
    }
    return (struct chart_series){name, style, points, reach > 1 ? POINTS : 0, .is_joined = true};
}

static void draw_percentiles(struct canvas canvas, const struct pane *pane)
{
    const struct live *const live = live_of(pane);
    const struct case_result *const result = &pane->snapshot.result;
    struct point points[MAX_PINS + MAX_VARIANTS][POINTS];
    struct quantity names[MAX_PINS];
    struct chart chart = {
        .across = {percentile_name, .kind = CHART_LOGARITHMIC},
        .down = {units_duration, CHART_FITTED,
                 shows_group_means(result) ? "Group means by percentile" : "Latency by percentile"},
    };
    for (size_t i = 1; i <= result->row_count; i++) {
        const size_t row = (live->selected + i) % result->row_count; /* the selected one on top */
        const unsigned style = style_of_variant(row) | (row == live->selected ? STYLE_BOLD : 0);
        if (live_has_samples(&result->variants[row]))
            chart.series[chart.series_count++] =
                series_of(&pane->snapshot.plots[row].histogram, result->variants[row].variant.name,
                          style, points[MAX_PINS + row]);
    }
    for (int i = 0; i < MAX_PINS; i++) {
        const struct kept_variant *const variant = pinned(pane, live->selected, 'A' + i);
        names[i] = quantity_format("pin %c", 'A' + i);
        if (variant)
            chart.series[chart.series_count++] =
                series_of(&variant->histogram, names[i].text, STYLE_TEXT, points[i]);
    }
    chart_draw(canvas, &chart);
}

void live_latency(struct canvas canvas, const struct pane *pane)
{
    (live_of(pane)->shows_percentiles ? draw_percentiles : draw_histograms)(canvas, pane);
}
