/* Keys and clicks, and how they move through a list. */
#ifndef TUI_INPUT_H
#define TUI_INPUT_H

#include <stdbool.h>
#include <stddef.h>

/* A key is a byte as typed, or one of these. */
enum {
    INPUT_NONE = 0,
    INPUT_TAB = '\t',
    INPUT_ENTER = '\n',
    INPUT_CTRL_L = 0x0c,
    INPUT_CTRL_S = 0x13,
    INPUT_CTRL_U = 0x15,
    INPUT_ESCAPE = 0x1b,
    INPUT_BACKSPACE = 0x7f,
    INPUT_UP = 0x100,
    INPUT_DOWN,
    INPUT_RIGHT,
    INPUT_LEFT,
    INPUT_BACK_TAB,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_HOME,
    INPUT_END,
    INPUT_DELETE,
    INPUT_CLICK,
    INPUT_RELEASE, /* or any other mouse event that is ignored */
    INPUT_PASTE_START,
    INPUT_PASTE_END,
    INPUT_OTHER,
};

/* The wheel gives INPUT_UP and INPUT_DOWN. */
struct input {
    int key;
    int x, y; /* of a click */
};

/* Takes the first name off a list such as "Up Down k j". INPUT_NONE if no key has that name. */
int input_next_key(const char **names);

/* The keys that move through a list. */
#define INPUT_LIST_KEYS "Up Down k j PageUp PageDown Home End"

/* The position after such a key. Any other key leaves it unchanged. */
size_t input_move(int key, size_t place, size_t count);

/* The next or previous position, wrapping at the ends. `place` may be `count`, for none. */
size_t input_cycle(size_t place, size_t count, bool is_forward);

#endif
