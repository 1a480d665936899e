#include "tui/widgets/bars.h"

#include <math.h>

void bars_column(const struct canvas *canvas, int x, double share, unsigned style)
{
    int eighths = int_max(1, (int)lround(fmin(fmax(share, 0), 1) * 8 * canvas->height));
    for (int y = canvas->height - 1; eighths > 0; y--, eighths -= 8)
        canvas_put(canvas, x, y, style, U'▁' + (uint32_t)int_min(eighths, 8) - 1);
}

void bars_meter(const struct canvas *canvas, struct rect place, double share, unsigned style)
{
    const int cells = (int)lround(fmin(fmax(share, 0), 1) * place.width);
    canvas_repeat(canvas, place.x, place.y, place.width, STYLE_BORDER, U'┈');
    canvas_repeat(canvas, place.x, place.y, int_max(cells, share > 0 && place.width > 0), style,
                  U'■');
}

void bars_history(const struct canvas *canvas, const float *values, size_t count,
                  const struct scale *scale, unsigned style)
{
    for (int x = 0; x < canvas->width; x++) {
        const size_t age = (size_t)(canvas->width - x);
        if (age > count || isnan(values[count - age]))
            canvas_put(canvas, x, canvas->height - 1, STYLE_BORDER, U'┈');
        else
            bars_column(canvas, x, scale_position(scale, (double)values[count - age]), style);
    }
}
