/* Each line's time for each provider, as bars on one scale. */
#include "tui/views/model/model.h"
#include "tui/widgets/box.h"

enum { WIDEST_NAME = 16, FIGURE_WIDTH = 10 };

struct bars {
    const struct model_state *state;
    bool has_base; /* or else they show the adapter alone */
    double longest_ns;
};

static struct quantity title_of(const struct bars *bars, size_t provider)
{
    return cost_provider_heading(&bars->state->cost, bars->state->group, provider);
}

double model_whole_ns(const struct step_cost *step)
{
    return isnan(step->adapted_ns) ? step->base_ns : step->adapted_ns;
}

static double added_ns(const struct step_cost *step)
{
    return step->adapted_ns - step->base_ns;
}

double model_longest_ns(const struct model_state *state, size_t provider,
                        double (*time_of)(const struct step_cost *step))
{
    double longest = NAN;
    for (size_t i = 0; i < state->cost.line_count; i++) {
        const struct step_cost step =
            model_line_cost(&state->cost, state->group, &state->cost.lines[i], provider);
        longest = fmax(longest, time_of(&step));
    }
    return longest;
}

static int cells_of(double ns, double cell_ns)
{
    return ns > 0 && cell_ns > 0 ? (int)lround(ns / cell_ns) : 0;
}

struct time_bar model_time_bar(const struct step_cost *step, double cell_ns)
{
    const int whole = cells_of(model_whole_ns(step), cell_ns);
    const int added =
        int_clamp(cells_of(added_ns(step), cell_ns), 0, whole - 1); /* the base has a cell */
    return (struct time_bar){whole - added, added};
}

static void draw_bar(struct canvas row, const struct bars *bars, const struct cost_line *line,
                     size_t provider)
{
    const struct step_cost step =
        model_line_cost(&bars->state->cost, bars->state->group, line, provider);
    const double ns = bars->has_base ? model_whole_ns(&step) : added_ns(&step);
    const double cell_ns = bars->longest_ns / int_max(row.width - FIGURE_WIDTH, 1);
    if (isnan(ns)) {
        canvas_put(row, 0, 0, STYLE_FAINT, '-');
        return;
    }
    const struct time_bar bar = bars->has_base ? model_time_bar(&step, cell_ns)
                                               : (struct time_bar){0, cells_of(ns, cell_ns)};
    canvas_put(row, 0, 0, model_style_of(provider), U'∙');
    canvas_repeat(row, 0, 0, bar.base, model_style_of(provider), U'■');
    canvas_repeat(row, bar.base, 0, bar.added,
                  bars->has_base ? STYLE_WARNING : model_style_of(provider), U'▒');
    canvas_print(row, int_max(bar.base + bar.added, 1) + 1, 0, STYLE_TEXT, "%s%s",
                 step.is_estimate && !bars->has_base ? "~" : "", units_duration(ns).text);
}

/* The bars go one over the other where each line has a row for each, or else side by side. */
static void draw_providers(struct canvas strip, const struct bars *bars,
                           const struct cost_line *line)
{
    const int count = (int)bars->state->cost.provider_count;
    for (size_t provider = 0; provider < (size_t)count; provider++) {
        const int share = strip.width / count;
        struct rect place = {(int)provider * share, 0, share, 1};
        if (strip.height >= count) {
            canvas_text(strip, 0, (int)provider, STYLE_FAINT, title_of(bars, provider).text);
            place = (struct rect){canvas_text_width(title_of(bars, COST_OPENBLAS).text) + 1,
                                  (int)provider, strip.width, 1};
        }
        draw_bar(canvas_part(strip, place), bars, line, provider);
    }
}

static void draw_lines(struct canvas inside, const struct bars *bars)
{
    const struct model_cost *const cost = &bars->state->cost;
    int count = 0, left = 0;
    for (const struct cost_line *line = cost->lines; line < cost->lines + cost->line_count;
         line++) {
        count += bars->has_base || line->adapted;
        left = int_clamp(canvas_text_width(model_cost_short_name(cost, line)), left, WIDEST_NAME);
    }
    const int pitch =
        int_clamp(inside.height / int_max(count, 1), 1, (int)cost->provider_count + 2);
    const int width = inside.width - left - 2;
    int y = pitch == 1;
    for (size_t provider = 0; provider < cost->provider_count && pitch == 1; provider++)
        canvas_text(inside, left + 2 + (int)provider * (width / (int)cost->provider_count), 0,
                    STYLE_FAINT, title_of(bars, provider).text);
    for (size_t i = 0; i < cost->line_count; i++) {
        if (!bars->has_base && !cost->lines[i].adapted)
            continue;
        const struct canvas name = canvas_part(inside, (struct rect){0, y, left, 1});
        const struct canvas strip = canvas_part(inside, (struct rect){left + 2, y, width, pitch});
        canvas_mark(inside, (struct rect){0, y, inside.width, pitch}, HIT_ROW, i);
        canvas_text(name, 0, 0, i == bars->state->line ? STYLE_ACCENT | STYLE_BOLD : STYLE_TEXT,
                    model_cost_short_name(cost, &cost->lines[i]));
        draw_providers(strip, bars, &cost->lines[i]);
        y += pitch;
    }
}

static void draw_bars(struct canvas inside, const struct pane *pane, bool has_base)
{
    struct bars bars = {model_state_of(pane), has_base, NAN};
    const struct model_cost *const cost = &bars.state->cost;
    for (size_t provider = 0; provider < cost->provider_count; provider++)
        bars.longest_ns =
            fmax(bars.longest_ns,
                 model_longest_ns(bars.state, provider, has_base ? model_whole_ns : added_ns));
    if (isnan(bars.longest_ns))
        paragraph_placeholder(inside, "no layer is measured yet");
    else
        draw_lines(inside, &bars);
}

void model_draw_time(struct canvas canvas, const struct pane *pane)
{
    draw_bars(box_draw(canvas, "Where the time goes", "■ base ▒ adapter"), pane, true);
}

void model_draw_added(struct canvas canvas, const struct pane *pane)
{
    draw_bars(box_draw(canvas, "The adapter's part", "on its own scale"), pane, false);
}
