/* Rectangles of cells, for layout. */
#ifndef TUI_GEOMETRY_H
#define TUI_GEOMETRY_H

#include <stdbool.h>

#include "base/sizes.h"

/* In cells, from the top left. */
struct rect {
    int x, y, width, height;
};

static inline bool rect_is_empty(struct rect rect)
{
    return rect.width <= 0 || rect.height <= 0;
}

/* These cut a part off `from`, or as much of it as there is. */
static inline struct rect rect_take_top(struct rect *from, int height)
{
    height = int_clamp(height, 0, from->height);
    const struct rect taken = {from->x, from->y, from->width, height};
    from->y += height;
    from->height -= height;
    return taken;
}

static inline struct rect rect_take_bottom(struct rect *from, int height)
{
    height = int_clamp(height, 0, from->height);
    from->height -= height;
    return (struct rect){from->x, from->y + from->height, from->width, height};
}

static inline struct rect rect_take_right(struct rect *from, int width)
{
    width = int_clamp(width, 0, from->width);
    from->width -= width;
    return (struct rect){from->x + from->width, from->y, width, from->height};
}

/* The first item to show, so that the selected one is among the `room` that fit. */
static inline int scroll_start(int selected, int count, int room)
{
    return int_clamp(selected - room / 2, 0, count - room);
}

#endif
