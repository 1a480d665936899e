#include "tui/input.h"

#include <string.h>

#include "base/sizes.h"

enum { PAGE_ROWS = 10 };

int input_next_key(const char **names)
{
    static const struct {
        const char *name;
        int key;
    } named[] = {
        {"Tab", INPUT_TAB},
        {"Shift-Tab", INPUT_BACK_TAB},
        {"Enter", INPUT_ENTER},
        {"Esc", INPUT_ESCAPE},
        {"Space", ' '},
        {"Ctrl-L", INPUT_CTRL_L},
        {"Ctrl-S", INPUT_CTRL_S},
        {"Up", INPUT_UP},
        {"Down", INPUT_DOWN},
        {"Left", INPUT_LEFT},
        {"Right", INPUT_RIGHT},
        {"PageUp", INPUT_PAGE_UP},
        {"PageDown", INPUT_PAGE_DOWN},
        {"Home", INPUT_HOME},
        {"End", INPUT_END},
    };
    const char *const name = *names;
    const size_t length = strcspn(name, " ");
    *names += length + (name[length] == ' ');
    for (size_t i = 0; length > 1 && i < COUNT_OF(named); i++)
        if (strncmp(named[i].name, name, length) == 0 && !named[i].name[length])
            return named[i].key;
    return length == 1 ? (unsigned char)*name : INPUT_NONE;
}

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
