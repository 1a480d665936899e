#include "tui/widgets/bars.h"

#include <math.h>
#include <string.h>

/* Fills this share of column x from the bottom up, and an eighth of a cell at least. */
static void bars_column(struct canvas canvas, int x, double share, unsigned style)
{
    int eighths = int_max(1, (int)lround(fmin(fmax(share, 0), 1) * 8 * canvas.height));
    for (int y = canvas.height - 1; eighths > 0; y--, eighths -= 8)
        canvas_put(canvas, x, y, style, U'▁' + (uint32_t)int_min(eighths, 8) - 1);
}

void bars_meter(struct canvas canvas, struct rect place, double share, unsigned style)
{
    const int cells = (int)lround(fmin(fmax(share, 0), 1) * place.width);
    canvas_repeat(canvas, place.x, place.y, place.width, STYLE_BORDER, U'┈');
    canvas_repeat(canvas, place.x, place.y, int_max(cells, share > 0 && place.width > 0), style,
                  U'■');
}

void bars_history(struct canvas canvas, const float *values, size_t count,
                  const struct scale *scale, unsigned style)
{
    for (int x = 0; x < canvas.width; x++) {
        const size_t age = (size_t)(canvas.width - x);
        if (age > count || isnan(values[count - age]))
            canvas_put(canvas, x, canvas.height - 1, STYLE_BORDER, U'┈');
        else
            bars_column(canvas, x, scale_position(scale, (double)values[count - age]), style);
    }
}

/* How a bin's samples are spread: evenly, or as a triangle, which smooths out clock ticks. */
struct spread {
    double middle, reach;
    bool is_triangle;
};

static double share_below(struct spread spread, double value)
{
    const double offset = fmin(fmax((value - spread.middle) / spread.reach, -1), 1);
    return 0.5 + (spread.is_triangle ? offset * (1 - fabs(offset) / 2) : offset / 2);
}

static void add_spread(struct density *density, const struct scale *scale, struct spread spread,
                       double samples)
{
    const int first = scale_step(scale, spread.middle - spread.reach, density->width);
    const int last = scale_step(scale, spread.middle + spread.reach, density->width);
    double placed = 0;
    for (int x = first; x <= last; x++) {
        const double share =
            x == last ? 1 : share_below(spread, scale_value(scale, (x + 1.0) / density->width));
        density->samples[x] += samples * (share - placed);
        placed = share;
    }
}

void density_rebin(struct density *density, const struct histogram_digest *digest,
                   const struct scale *scale, double resolution, int width)
{
    density->width = int_clamp(width, 1, CANVAS_MAX_SIDE);
    density->beyond = 0;
    memset(density->samples, 0, (size_t)density->width * sizeof *density->samples);
    for (size_t i = 0; i < digest->count; i++) {
        const double low = (double)digest->bins[i].low, high = (double)digest->bins[i].high;
        const bool is_narrow = high - low < resolution;
        const struct spread spread = {(low + high) / 2, is_narrow ? resolution : (high - low) / 2,
                                      is_narrow};
        if (spread.middle > scale->high)
            density->beyond += digest->bins[i].samples;
        else
            add_spread(density, scale, spread, (double)digest->bins[i].samples);
    }
}

static double tallest_of(const struct density *density)
{
    double tallest = 0;
    for (int x = 0; x < density->width; x++)
        tallest = fmax(tallest, density->samples[x]);
    return tallest;
}

void density_shadow(struct canvas canvas, const struct density *density)
{
    const double tallest = tallest_of(density);
    for (int x = 0; x < density->width && tallest > 0; x++)
        for (int y = 0; y + 0.25 < canvas.height * density->samples[x] / tallest; y++)
            canvas_put(canvas, x, canvas.height - 1 - y, STYLE_FAINT, U'░');
}

void density_draw(struct canvas canvas, const struct density *density, unsigned style)
{
    const double tallest = tallest_of(density);
    const double least_shown = fmin(0.3, tallest / 16);
    const double headroom = 1 - 0.125 / canvas.height;
    for (int x = 0; x < density->width; x++)
        if (density->samples[x] > least_shown)
            bars_column(canvas, x, headroom * density->samples[x] / tallest, style);
}

void density_floor(struct canvas canvas)
{
    canvas_repeat(canvas, 0, canvas.height - 1, canvas.width, STYLE_BORDER,
                  canvas.ascii ? ' ' : '_');
}

void density_mark(struct canvas canvas, int x, unsigned style, uint32_t glyph)
{
    if (x < 0 || x >= canvas.width)
        return;
    const uint32_t foot = canvas_at(canvas, x, canvas.height - 1)->glyph;
    const bool is_solid = foot >= U'▆' && foot <= U'█';
    canvas_put(canvas, x, canvas.height - 1, style | (is_solid ? STYLE_REVERSE : 0), glyph);
}
