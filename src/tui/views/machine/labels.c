#include "tui/views/machine/labels.h"

#include "base/sizes.h"

bool labels_fit(const struct canvas *area, struct spot spot, int width)
{
    if (spot.x < 0 || spot.x + width > area->width || spot.y < 0 || spot.y >= area->height)
        return false;
    for (int x = int_max(spot.x - 1, 0); x < int_min(spot.x + width + 1, area->width); x++)
        if (canvas_at(area, x, spot.y)->glyph != ' ')
            return false;
    return true;
}

bool labels_try(const struct canvas *area, struct spot spot, unsigned style, const char *text)
{
    const bool fits = labels_fit(area, spot, canvas_text_width(text));
    if (fits)
        canvas_text(area, spot.x, spot.y, style, text);
    return fits;
}

bool labels_place(const struct canvas *area, struct spot spot, unsigned style, const char *text)
{
    const int width = canvas_text_width(text);
    const struct spot places[] = {
        {spot.x + 2, spot.y},     {spot.x + 3, spot.y},         {spot.x - 1 - width, spot.y},
        {spot.x + 1, spot.y + 1}, {spot.x - width, spot.y - 1}, {spot.x - width, spot.y + 1},
    };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (labels_try(area, places[i], style, text))
            return true;
    return false;
}
