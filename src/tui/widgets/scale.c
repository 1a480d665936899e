#include "tui/widgets/scale.h"

#include <math.h>
#include <string.h>

#define FAR_APART 4.0
#define LEAST_SPAN 0.08 /* of the value, so that the ticks' three digits differ */
#define SLACK 1e-9

enum { TICK_SPACING = 7, ENOUGH_TICKS = 5, FEWEST_TICKS = 4 };

double scale_position(const struct scale *scale, double value)
{
    return scale->logarithmic ? log(value / scale->low) / log(scale->high / scale->low)
                              : (value - scale->low) / (scale->high - scale->low);
}

double scale_value(const struct scale *scale, double position)
{
    return scale->logarithmic ? scale->low * pow(scale->high / scale->low, position)
                              : scale->low + position * (scale->high - scale->low);
}

int scale_step(const struct scale *scale, double value, int count)
{
    return (int)fmin(fmax(scale_position(scale, value) * count + SLACK, 0), count - 1);
}

double scale_round_up(double value)
{
    const double decade = pow(10, floor(log10(value)));
    const double leading = value / decade - SLACK;
    if (leading > 2)
        return decade * (leading > 5 ? 10 : 5);
    return decade * (leading > 1 ? 2 : 1);
}

double scale_round_down(double value)
{
    return 1 / scale_round_up(1 / value);
}

struct scale scale_of_durations(double least_ns, double most_ns)
{
    const double low = fmax(least_ns, 1e-3), high = fmax(most_ns, low);
    if (high > FAR_APART * low)
        return (struct scale){exp2(floor(4 * log2(low) - 0.25) / 4),
                              exp2(ceil(4 * log2(high) + 0.25) / 4), true, units_duration};
    const double span = fmax(high - low, LEAST_SPAN * high), middle = (low + high) / 2;
    const double step = scale_round_down(span / 10), reach = 0.51 * span;
    return (struct scale){step * floor((middle - reach) / step),
                          step * ceil((middle + reach) / step), false, units_duration};
}

struct quantity scale_label(const struct scale *scale, double value)
{
    struct quantity label = scale->format(value);
    char *const point = strchr(label.text, '.');
    if (!point)
        return label;
    const char *const unit = point + 1 + strspn(point + 1, "0123456789");
    char *end = point + (unit - point);
    while (end[-1] == '0')
        end--;
    memmove(end - 1 == point ? point : end, unit, strlen(unit) + 1);
    return label;
}

struct scale scale_around(struct estimate interval, double least,
                          struct quantity (*format)(double value))
{
    const double step = scale_round_up(fmax(interval.high - interval.low, 0.002) / 2);
    return (struct scale){fmax(step * (floor(interval.low / step) - 1), least),
                          step * (ceil(interval.high / step) + 1), false, format};
}

double scale_next_tick(const struct scale *scale, double after, int count)
{
    if (!scale->logarithmic) {
        const double step = scale_round_up((scale->high - scale->low) / count);
        return step * (floor(after / step + 1e-6) + 1);
    }
    if (3 * log10(scale->high / scale->low) <= count + 1)
        return scale_round_up(after * 1.001);
    return pow(10, floor(log10(after * 1.001)) + 1);
}

int scale_draw_tick(struct canvas canvas, const struct scale *scale, int width, double value,
                    int free_x)
{
    const bool is_below = canvas.height > 1;
    const struct quantity label = scale_label(scale, value);
    const int x = scale_step(scale, value, width), label_x = is_below ? x : x + 1;
    if (x < free_x || label_x + canvas_text_width(label.text) > canvas.width)
        return free_x;
    canvas_put(canvas, x, 0, STYLE_BORDER, is_below ? U'┬' : U'┴');
    return canvas_text(canvas, label_x, is_below, STYLE_FAINT, label.text) + 1;
}

/* Returns false if a tick had to go because its label would touch the one before. */
static bool draw_ticks(struct canvas canvas, const struct scale *scale, int width, int count)
{
    canvas_clear(canvas);
    canvas_repeat(canvas, 0, 0, canvas.width, STYLE_BORDER, U'─');
    bool all_fit = true;
    int free_x = 0;
    double tick = scale_next_tick(scale, scale_value(scale, -0.002), count);
    while (scale_position(scale, tick) <= 1 + SLACK) {
        all_fit &= scale_step(scale, tick, width) >= free_x;
        free_x = scale_draw_tick(canvas, scale, width, tick, free_x);
        tick = scale_next_tick(scale, tick, count);
    }
    return all_fit;
}

void scale_draw_over(struct canvas canvas, const struct scale *scale, int width)
{
    int count = int_max(ENOUGH_TICKS, width / TICK_SPACING);
    while (!draw_ticks(canvas, scale, width, count) && count > FEWEST_TICKS)
        count--;
}

void scale_draw(struct canvas canvas, const struct scale *scale)
{
    scale_draw_over(canvas, scale, canvas.width);
}

struct canvas scale_draw_name(struct canvas line, const char *name)
{
    const int x = line.width - canvas_text_width(name) - 2;
    canvas_print(line, x, 0, STYLE_TEXT, " %s ", name);
    return canvas_columns(line, 0, x);
}
