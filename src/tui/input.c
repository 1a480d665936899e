#include "tui/input.h"

#include "base/sizes.h"

enum { PAGE_ROWS = 10 };

size_t input_move(int key, size_t place, size_t count)
{
    const size_t last = count - (count > 0);
    switch (key) {
    case INPUT_UP:
    case 'k':
        return place - (place > 0);
    case INPUT_DOWN:
    case 'j':
        return size_min(place + 1, last);
    case INPUT_PAGE_UP:
        return place - size_min(place, PAGE_ROWS);
    case INPUT_PAGE_DOWN:
        return size_min(place + PAGE_ROWS, last);
    case INPUT_HOME:
        return 0;
    case INPUT_END:
        return last;
    default:
        return place;
    }
}

size_t input_cycle(size_t place, size_t count, bool is_forward)
{
    if (is_forward)
        return place + 1 < count ? place + 1 : 0;
    return place > 0 ? place - 1 : count - 1;
}
