/* What the adapter adds to each layer on each provider, with its interval. */
#include "tui/views/model/model.h"
#include "tui/widgets/box.h"
#include "tui/widgets/interval.h"

#define SCALE_STEP 0.05

enum { WIDEST_NAME = 16, GAP = 2 };

struct gauges {
    const struct model_state *state;
    struct cost_summary summary;
    struct scale scale;
    int count, name_width, provider_width;
};

/* The total follows the last line. */
static bool has_gauge(const struct model_state *state, size_t row)
{
    const struct cost_line *const line = model_cost_line(&state->cost, state->group, row);
    return !line || line->adapted;
}

static const char *name_of(const struct model_state *state, size_t row)
{
    const struct cost_line *const line = model_cost_line(&state->cost, state->group, row);
    return line ? model_cost_short_name(&state->cost, line) : "total";
}

static struct estimate overhead_of(const struct gauges *gauges, size_t row, size_t provider)
{
    const struct model_cost *const cost = &gauges->state->cost;
    const struct cost_line *const line = model_cost_line(cost, gauges->state->group, row);
    return !line ? gauges->summary.totals[provider].overhead
                 : model_line_cost(cost, gauges->state->group, line, provider).overhead;
}

static struct gauges fit_gauges(const struct pane *pane)
{
    const struct model_state *const state = model_state_of(pane);
    const struct model_cost *const cost = &state->cost;
    struct gauges gauges = {
        state, .summary = cost_summarise(cost, state->group, &pane->form.options.budgets)};
    double least = 0, most = 1.2 * gauges.summary.overhead_limit;
    for (size_t row = 0; row <= model_cost_layout(cost, state->group)->line_count; row++) {
        if (!has_gauge(state, row))
            continue;
        gauges.count++;
        gauges.name_width =
            int_clamp(canvas_text_width(name_of(state, row)), gauges.name_width, WIDEST_NAME);
        for (size_t provider = 0; provider < cost->provider_count; provider++) {
            least = fmin(least, overhead_of(&gauges, row, provider).value);
            most = fmax(most, 1.1 * overhead_of(&gauges, row, provider).value);
        }
    }
    for (size_t provider = 0; provider < cost->provider_count; provider++)
        gauges.provider_width =
            int_max(gauges.provider_width,
                    canvas_text_width(cost_provider_heading(cost, state->group, provider).text));
    gauges.scale = interval_scale(least, most, SCALE_STEP);
    return gauges;
}

/* The leader comes first, so that it is the one on show where a layer has only one row. */
static void draw_providers(struct canvas rows, const struct gauges *gauges, size_t row)
{
    const struct model_cost *const cost = &gauges->state->cost;
    for (size_t place = 0; place < cost->provider_count; place++) {
        const size_t provider = place == 0 ? cost->leading : place - (place <= cost->leading);
        const struct canvas line = canvas_rows(rows, (int)place, 1);
        const unsigned style = provider == cost->leading ? STYLE_ACCENT : STYLE_FAINT;
        canvas_text(line, 0, 0, style,
                    cost_provider_heading(cost, gauges->state->group, provider).text);
        interval_draw(canvas_columns(line, gauges->provider_width + GAP, line.width),
                      &gauges->scale, overhead_of(gauges, row, provider),
                      gauges->summary.overhead_limit, style);
    }
}

void model_draw_overheads(struct canvas canvas, const struct pane *pane)
{
    const struct gauges gauges = fit_gauges(pane);
    const struct model_state *const state = gauges.state;
    const struct model_cost *const cost = &state->cost;
    const struct canvas inside = box_draw(
        canvas, "What the adapter adds",
        formatted("● with its 95%% interval  │ %g%%", 100 * gauges.summary.overhead_limit).text);
    const int pitch = int_clamp(inside.height / gauges.count, 1, (int)cost->provider_count + 2);
    const int left = gauges.name_width + GAP;
    int y = 0;
    for (size_t row = 0; row <= model_cost_layout(cost, state->group)->line_count; row++) {
        if (!has_gauge(state, row))
            continue;
        const bool is_selected = row == gauges.state->layers.selected;
        canvas_mark(inside, (struct rect){0, y, inside.width, pitch}, HIT_ROW, row);
        canvas_text(canvas_columns(inside, 0, gauges.name_width), 0, y,
                    STYLE_BOLD | (is_selected ? STYLE_ACCENT : STYLE_TEXT), name_of(state, row));
        draw_providers(canvas_part(inside, (struct rect){left, y, inside.width, pitch}), &gauges,
                       row);
        y += pitch;
    }
    const struct canvas axis = box_bottom_edge(canvas, left + gauges.provider_width + GAP);
    if (axis.width > 0)
        scale_draw(axis, &gauges.scale);
}
