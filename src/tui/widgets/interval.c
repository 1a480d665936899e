#include "tui/widgets/interval.h"

#include <math.h>

#include "report/wording.h"
#include "tui/format.h"

struct scale interval_scale(double least, double most, double step)
{
    return (struct scale){step * floor(fmin(least, 0) / step), step * ceil(fmax(most, step) / step),
                          false, format_tick};
}

unsigned interval_style(struct estimate estimate, double mark)
{
    if (estimate.low > mark)
        return STYLE_GOOD;
    return estimate.high <= mark ? STYLE_TEXT : STYLE_WARNING;
}

struct table_cell interval_cell(struct estimate change, double mark)
{
    struct table_cell cell = {change.value, interval_style(change, mark), ""};
    if (!isnan(change.value))
        text_copy(cell.text, sizeof cell.text, change_text(change).text);
    return cell;
}

void interval_draw(struct canvas row, const struct scale *scale, struct estimate estimate,
                   double mark, unsigned style)
{
    const int width = row.width;
    canvas_repeat(row, 0, 0, width, STYLE_BORDER, U'┈');
    if (!isnan(estimate.low)) {
        const int low = scale_step(scale, estimate.low, width);
        canvas_repeat(row, low, 0, scale_step(scale, estimate.high, width) + 1 - low, style, U'━');
    }
    canvas_put(row, scale_step(scale, mark, width), 0, STYLE_WARNING, U'│');
    if (isnan(estimate.value))
        return;
    uint32_t glyph = isnan(estimate.low) ? U'◇' : U'●';
    if (estimate.value < scale->low || estimate.value > scale->high)
        glyph = estimate.value < scale->low ? U'‹' : U'›';
    canvas_put(row, scale_step(scale, estimate.value, width), 0, style | STYLE_BOLD, glyph);
}
