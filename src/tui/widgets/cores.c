#include "tui/widgets/cores.h"

#include <limits.h>

#include "tui/format.h"
#include "tui/widgets/bars.h"

enum { LABEL_WIDTH = 4, SHARE_WIDTH = 5, GAP = 1, LEAST_METER = 3, MOST_METER = 24 };

static int number_width(const struct cpu_loads *loads)
{
    return canvas_text_width(formatted("%zu", loads->count - 1).text);
}

static int divide_up(int count, int each)
{
    return (count + each - 1) / each;
}

/* INT_MAX where not even one fits. */
static int rows_of_meters(const struct cpu_loads *loads, int width)
{
    const int across =
        (width - LABEL_WIDTH + GAP) / (number_width(loads) + 1 + LEAST_METER + SHARE_WIDTH + GAP);
    return across > 0 ? divide_up((int)loads->count, across) : INT_MAX;
}

/* Each row of columns begins with its CPUs' numbers, as "CPU 64–127". */
static int range_width(const struct cpu_loads *loads)
{
    return LABEL_WIDTH + 2 * number_width(loads) + 2;
}

int cores_height(const struct cpu_loads *loads, int width, int most)
{
    if (loads->count == 0)
        return 1;
    const int meters = rows_of_meters(loads, width);
    const int columns = divide_up((int)loads->count, int_max(1, width - range_width(loads)));
    return meters <= most ? meters : int_min(columns, most);
}

static bool draw_meters(struct canvas canvas, const struct cpu_loads *loads,
                        const cpu_set_t *workers)
{
    const int count = (int)loads->count, digits = number_width(loads);
    const int across = divide_up(count, rows_of_meters(loads, canvas.width));
    const int trim = digits + 1 + SHARE_WIDTH + GAP;
    const int meter = int_min((canvas.width - LABEL_WIDTH + GAP) / across - trim, MOST_METER);
    const int gap = meter > 2 * LEAST_METER ? 2 : 0;
    bool has_mark = false;
    canvas_text(canvas, 0, 0, STYLE_TEXT, "CPU");
    for (int cpu = 0; cpu < count; cpu++) {
        const int x = LABEL_WIDTH + cpu % across * (meter + trim) + digits, y = cpu / across;
        const bool is_worker = CPU_ISSET((size_t)cpu, workers);
        const unsigned style = is_worker ? STYLE_ACCENT : STYLE_TEXT;
        const double busy = (double)loads->busy[cpu];
        canvas_text_right(canvas, x, y, style | STYLE_BOLD, format_whole(cpu).text);
        canvas_text(canvas, x, y, style, is_worker ? CORES_MARK : "");
        bars_meter(canvas, (struct rect){x + 1, y, meter - gap, 1}, busy, style);
        canvas_text(canvas, x + 2 + meter - gap, y, STYLE_FAINT,
                    isnan(busy) ? "-" : formatted("%.0f%%", 100 * busy).text);
        has_mark |= is_worker;
    }
    return has_mark;
}

/* Where CPUs outnumber the cells, a column is the busiest of several. */
static bool draw_columns(struct canvas canvas, const struct cpu_loads *loads,
                         const cpu_set_t *workers)
{
    const int count = (int)loads->count, left = range_width(loads);
    const int each = divide_up(count, int_max(1, canvas.width - left) * canvas.height);
    const int across = divide_up(divide_up(count, each), canvas.height);
    bool has_mark = false;
    for (int first = 0; first < count; first += each) {
        const int x = first / each % across, y = first / each / across;
        float busy = NAN;
        bool is_worker = false;
        for (int cpu = first; cpu < int_min(first + each, count); cpu++) {
            busy = fmaxf(busy, loads->busy[cpu]);
            is_worker |= CPU_ISSET((size_t)cpu, workers);
        }
        if (x == 0)
            canvas_print(canvas, 0, y, STYLE_TEXT, "CPU %d–%d", first,
                         int_min(first + across * each, count) - 1);
        const struct canvas cell = canvas_part(canvas, (struct rect){left + x, y, 1, 1});
        if (is_worker)
            canvas_text(cell, 0, 0, STYLE_ACCENT | STYLE_BOLD, CORES_MARK);
        else
            bars_history(cell, &busy, 1, &(struct scale){0, 1, .format = units_percent},
                         STYLE_TEXT);
        has_mark |= is_worker;
    }
    return has_mark;
}

bool cores_draw(struct canvas canvas, const struct cpu_loads *loads, const cpu_set_t *workers)
{
    if (loads->count == 0)
        canvas_text(canvas, 0, 0, STYLE_FAINT, "each CPU's load: unknown");
    if (loads->count == 0 || canvas.height == 0)
        return false;
    const bool has_meters = rows_of_meters(loads, canvas.width) <= canvas.height;
    return (has_meters ? draw_meters : draw_columns)(canvas, loads, workers);
}
