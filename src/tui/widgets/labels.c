#include "tui/widgets/labels.h"

#include "base/sizes.h"

bool labels_fit(const struct canvas *area, struct position position, int width)
{
    if (position.x < 0 || position.x + width > area->width || position.y < 0 ||
        position.y >= area->height)
        return false;
    for (int x = int_max(position.x - 1, 0); x < int_min(position.x + width + 1, area->width); x++)
        if (canvas_at(area, x, position.y)->glyph != ' ')
            return false;
    return true;
}

bool labels_try(const struct canvas *area, struct position position, unsigned style,
                const char *text)
{
    const bool fits = labels_fit(area, position, canvas_text_width(text));
    if (fits)
        canvas_text(area, position.x, position.y, style, text);
    return fits;
}

bool labels_place(const struct canvas *area, struct position position, unsigned style,
                  const char *text)
{
    const int width = canvas_text_width(text);
    const struct position places[] = {
        {position.x + 2, position.y},         {position.x + 3, position.y},
        {position.x - 1 - width, position.y}, {position.x + 1, position.y + 1},
        {position.x - width, position.y - 1}, {position.x - width, position.y + 1},
    };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (labels_try(area, places[i], style, text))
            return true;
    return false;
}
