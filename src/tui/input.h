#ifndef TUI_INPUT_H
#define TUI_INPUT_H

/* A key is a byte as typed, or one of these. */
enum {
    INPUT_NONE = 0,
    INPUT_TAB = '\t',
    INPUT_ENTER = '\n',
    INPUT_CTRL_L = 0x0c,
    INPUT_CTRL_U = 0x15,
    INPUT_ESCAPE = 0x1b,
    INPUT_BACKSPACE = 0x7f,
    INPUT_UP = 0x100,
    INPUT_DOWN,
    INPUT_RIGHT,
    INPUT_LEFT,
    INPUT_BACK_TAB,
    INPUT_OTHER,
};

#endif
