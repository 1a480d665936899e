#include "base/text.h"
#include "features/live/percentile.h"
#include "tui/views/live/live.h"
#include "tui/widgets/chart.h"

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

void live_percentiles(const struct canvas *canvas, const struct pane *pane)
{
    const struct live *const live = live_of(pane);
    const struct case_result *const result = &pane->snapshot.result;
    struct point points[MAX_PINS + MAX_VARIANTS][POINTS];
    struct quantity names[MAX_PINS];
    struct chart chart = {
        .across = {percentile_name, .kind = CHART_LOGARITHMIC},
        .down = {units_duration, CHART_FITTED,
                 live_shows_group_means(result) ? "Group means by percentile"
                                                : "Latency by percentile"},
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
        const struct kept_case *const kept = kept_cases_pinned(&live->kept_cases, 'A' + i);
        const struct kept_variant *const variant =
            kept ? kept_cases_variant(kept, result->variants[live->selected].variant.name) : NULL;
        text_format(names[i].text, sizeof names[i].text, "pin %c", 'A' + i);
        if (variant)
            chart.series[chart.series_count++] =
                series_of(&variant->histogram, names[i].text, STYLE_TEXT, points[i]);
    }
    chart_draw(canvas, &chart);
}
