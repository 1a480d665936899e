#include "tui/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <fcntl.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>
#include <wchar.h>

#include "base/sizes.h"
#include "base/text.h"

enum { ESCAPE_DELAY_MS = 15 };

/* Bracketed paste, and the numeric keypad mode. */
#define OWN_MODES_ON "\033[?2004h\033>"
#define OWN_MODES_OFF "\033[?2004l"

struct terminal {
    SCREEN *screen;
    bool ascii, coloured, uses_mouse, has_own_modes;
    struct termios shell_modes;
    struct canvas next, shown;
};

/* TERM, or else a type that nearly every emulator follows. */
static const char *usable_type(struct error *error)
{
    const char *const types[] = {getenv("TERM"), "xterm-256color", "xterm", "vt100"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        int status;
        if (!types[i] || setupterm(types[i], STDOUT_FILENO, &status) != OK)
            continue;
        const bool places_cursor = tigetstr("cup") != NULL;
        del_curterm(cur_term);
        if (!places_cursor)
            error_format(error,
                         "the terminal type '%s' cannot place the cursor: set TERM=xterm-256color, "
                         "or use `loraprof run`",
                         types[i]);
        return places_cursor ? types[i] : NULL;
    }
    error_format(error, "no description of this terminal is installed: install ncurses-base, "
                        "or use `loraprof run`");
    return NULL;
}

bool terminal_check(struct error *error)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return FAIL(error, "the live screen needs a terminal: use `loraprof run` without one");
    return usable_type(error) != NULL;
}

/*
 * glibc loads the converter at its first use, and holds the locale's lock meanwhile. A case that
 * forked then would hang in strerror(), so it is used once before any case starts.
 */
static void use_users_locale(void)
{
    setlocale(LC_CTYPE, "");
    wcrtomb((char[MB_LEN_MAX]){0}, L' ', &(mbstate_t){0});
}

/* The Linux console speaks UTF-8, but its fonts lack the glyphs of the plots. */
static bool needs_ascii(const char *type)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") != 0 || text_starts_with(type, "linux");
}

static bool start_colours(void)
{
    const char *const no_colour = getenv("NO_COLOR");
    if ((no_colour && *no_colour) || !has_colors() || start_color() != OK)
        return false;
    use_default_colors();
    return true;
}

void terminal_use_theme(struct terminal *terminal, const struct theme *theme)
{
    const int background = colour_in_palette(theme->background, COLORS);
    for (int role = 0; terminal->coloured && role < STYLE_ROLE_COUNT; role++)
        init_extended_pair(role + 1,
                           colour_on_background(theme->roles[role], theme->background, COLORS),
                           background);
}

static bool is_ansi(void)
{
    return text_starts_with(tigetstr("cup"), "\033[");
}

/* For a keypad that stays in application mode, where it sends ESC O and a letter. */
static void define_keypad(void)
{
    for (const char *key = "0123456789*+,-./=\r"; *key; key++) {
        const char sequence[] = {'\033', 'O', (char)(*key == '=' ? 'X' : *key + '@'), '\0'};
        define_key(sequence, 0);
        define_key(sequence, *key);
    }
}

static void set_modes(void)
{
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    define_keypad();
    nodelay(stdscr, true);
    leaveok(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    mouseinterval(0);

    /*
     * Turn off flow control, as Ctrl-S would block the only thread that handles input. Turn off
     * signal keys, so that a pasted Ctrl-C does nothing: terminal_signal() sends the signals of
     * typed ones.
     */
    struct termios modes;
    if (tcgetattr(STDIN_FILENO, &modes) == 0) {
        modes.c_iflag &= ~(tcflag_t)IXON;
        modes.c_lflag &= ~(tcflag_t)ISIG;
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
        def_prog_mode();
    }
}

/* The crash guard restores the terminal without calling curses from a signal handler. */
enum { PAUSE_MS = 100, MOST_READS = 100000 };

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};

/* Global, since a signal handler takes no context. */
static struct {
    pid_t owner;
    struct termios modes;
    char sequence[256];
    size_t length;
    struct sigaction previous[COUNT_OF(faults)];
    stack_t previous_stack;
    char stack[64 * KIB]; /* so that the handler can run after a stack overflow */
} guard;

static void restore_actions(void)
{
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &guard.previous[i], NULL);
}

/*
 * Drops the input that comes within `wait_ms` and what follows it without a pause, so that the rest
 * of a paste does not reach the shell. In the background it reads nothing, since the input is then
 * the shell's. A signal handler may call it.
 */
static void drop_input(int wait_ms)
{
    struct pollfd keys = {.fd = STDIN_FILENO, .events = POLLIN};
    char bytes[4 * KIB];
    const pid_t foreground = tcgetpgrp(STDIN_FILENO);
    for (int reads = 0; (foreground < 0 || foreground == getpgrp()) && reads < MOST_READS; reads++)
        if (poll(&keys, 1, reads > 0 && wait_ms < PAUSE_MS ? PAUSE_MS : wait_ms) <= 0 ||
            read(STDIN_FILENO, bytes, sizeof bytes) <= 0)
            return;
}

static void on_fault(int number)
{
    if (getpid() == guard.owner && write(STDOUT_FILENO, guard.sequence, guard.length) >= 0) {
        drop_input(PAUSE_MS);
        tcsetattr(STDIN_FILENO, TCSANOW, &guard.modes);
    }
    restore_actions();
    raise(number);
}

/* On a crash it resets the terminal, sets the shell's modes, and raises the signal again. */
static void arm_crash_guard(const struct termios *shell_modes)
{
    static const char *const capabilities[] = {"sgr0", "op", "cnorm", "rmkx", "rmcup"};
    guard.sequence[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        const char *const text = tigetstr(capabilities[i]);
        if (text) /* "$<" starts a delay, which is not for the terminal to see */
            text_append(guard.sequence, sizeof guard.sequence, "%.*s", (int)strcspn(text, "$"),
                        text);
    }
    if (tigetstr("kmous"))
        text_append(guard.sequence, sizeof guard.sequence, "\033[?1006;1000l");
    if (is_ansi())
        text_append(guard.sequence, sizeof guard.sequence, OWN_MODES_OFF);
    guard.length = strlen(guard.sequence);
    guard.owner = getpid();
    guard.modes = *shell_modes;
    sigaltstack(&(stack_t){.ss_sp = guard.stack, .ss_size = sizeof guard.stack},
                &guard.previous_stack);
    const struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &action, &guard.previous[i]);
}

static void do_nothing(int number)
{
    (void)number;
}

/*
 * Unless SIGTSTP already has a handler, curses ignores it during each refresh, which discards one
 * that is pending. The loop blocks the signal and reads it, so this handler never runs.
 */
static void keep_stops_from_curses(void)
{
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = do_nothing}, NULL);
}

struct terminal *terminal_open(const struct theme *theme, struct error *error)
{
    const char *const type = usable_type(error);
    if (!type)
        return NULL;
    use_users_locale();
    const bool ascii = needs_ascii(type);
    struct terminal *const terminal = error_calloc(sizeof *terminal, error);
    if (!terminal)
        return NULL;
    keep_stops_from_curses();
    if (tcgetattr(STDIN_FILENO, &terminal->shell_modes) == 0)
        terminal->screen = newterm(type, stdout, stdin);
    if (!terminal->screen) {
        free(terminal);
        error_format(error, "cannot set up the terminal '%s': use `loraprof run`", type);
        return NULL;
    }
    arm_crash_guard(&terminal->shell_modes);
    set_modes();
    terminal->ascii = ascii;
    terminal->coloured = start_colours();
    terminal_use_theme(terminal, theme);
    if (terminal_reset(terminal, error))
        return terminal;
    terminal_close(terminal);
    return NULL;
}

void terminal_close(struct terminal *terminal)
{
    terminal_suspend(terminal);
    restore_actions();
    sigaltstack(&guard.previous_stack, NULL);
    delscreen(terminal->screen);
    canvas_free(&terminal->next);
    canvas_free(&terminal->shown);
    free(terminal);
}

struct canvas terminal_canvas(const struct terminal *terminal)
{
    return terminal->next;
}

static void send_cell(const struct terminal *terminal, int x, int y, struct cell cell)
{
    const wchar_t glyph = (wchar_t)cell.glyph;
    const wchar_t text[] = {wcwidth(glyph) == 1 ? glyph : L'?', L'\0'};
    const attr_t attributes =
        (cell.style & STYLE_BOLD ? A_BOLD : 0) | (cell.style & STYLE_REVERSE ? A_REVERSE : 0);
    const unsigned pair = terminal->coloured ? (cell.style & STYLE_ROLE_MASK) + 1 : 0;
    cchar_t character;
    setcchar(&character, text, attributes, (short)pair, NULL);
    mvadd_wchnstr(y, x, &character, 1);
}

static void use_own_modes(struct terminal *terminal, bool is_on)
{
    if (is_on != terminal->has_own_modes && is_ansi()) {
        fputs(is_on ? OWN_MODES_ON : OWN_MODES_OFF, stdout);
        fflush(stdout);
    }
    terminal->has_own_modes = is_on;
}

void terminal_show(struct terminal *terminal)
{
    for (int y = 0; y < terminal->next.height; y++) {
        for (int x = 0; x < terminal->next.width; x++) {
            const struct cell next = *canvas_at(terminal->next, x, y);
            struct cell *const shown = canvas_at(terminal->shown, x, y);
            if (next.glyph != shown->glyph || next.style != shown->style)
                send_cell(terminal, x, y, next);
            *shown = next;
        }
    }
    refresh();
    use_own_modes(terminal, true);
}

bool terminal_reset(struct terminal *terminal, struct error *error)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resize_term(size.ws_row, size.ws_col);
    clear();
    canvas_free(&terminal->next);
    canvas_free(&terminal->shown);
    return canvas_create(&terminal->next, COLS, LINES, terminal->ascii, error) &&
           canvas_create(&terminal->shown, COLS, LINES, terminal->ascii, error);
}

void terminal_drop_input(struct terminal *terminal, int wait_ms)
{
    if (!terminal->has_own_modes)
        return;
    use_own_modes(terminal, false);
    drop_input(wait_ms);
}

void terminal_suspend(struct terminal *terminal)
{
    use_own_modes(terminal, false);
    if (!isendwin())
        endwin();
}

/* A sequence that terminfo does not list is one key, not a burst of typing. */
static int key_after_escape(void)
{
    int byte = wgetch(stdscr);
    if (byte != '[' && byte != 'O') {
        if (byte != ERR)
            ungetch(byte);
        return INPUT_ESCAPE;
    }
    char parameters[8] = "";
    while ((byte = wgetch(stdscr)) >= ' ' && byte < '@')
        text_append(parameters, sizeof parameters, "%c", byte);
    if (byte == INPUT_ESCAPE)
        ungetch(byte);
    if (byte == '~' && strcmp(parameters, "200") == 0)
        return INPUT_PASTE_START;
    if (byte == '~' && strcmp(parameters, "201") == 0)
        return INPUT_PASTE_END;
    return byte >= 'A' && byte <= 'D' ? INPUT_UP + byte - 'A' : INPUT_OTHER;
}

void terminal_use_mouse(struct terminal *terminal, bool is_on)
{
    if (is_on != terminal->uses_mouse)
        mousemask(is_on ? ALL_MOUSE_EVENTS : 0, NULL);
    terminal->uses_mouse = is_on;
}

/* Events that arrive together come as one key, the newest first, and may be joined into clicks. */
static struct input mouse_input(void)
{
    const mmask_t clicks =
        BUTTON1_PRESSED | BUTTON1_CLICKED | BUTTON1_DOUBLE_CLICKED | BUTTON1_TRIPLE_CLICKED;
    struct input input = {.key = INPUT_RELEASE};
    for (MEVENT event; getmouse(&event) == OK;) {
        if (event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
            input.key = event.bstate & BUTTON4_PRESSED ? INPUT_UP : INPUT_DOWN;
        else if (event.bstate & clicks)
            input = (struct input){INPUT_CLICK, event.x, event.y};
    }
    return input;
}

static int key_of(int code)
{
    static const struct {
        int code, key;
    } translations[] = {
        {KEY_UP, INPUT_UP},         {KEY_DOWN, INPUT_DOWN},       {KEY_LEFT, INPUT_LEFT},
        {KEY_RIGHT, INPUT_RIGHT},   {KEY_BTAB, INPUT_BACK_TAB},   {KEY_ENTER, INPUT_ENTER},
        {'\r', INPUT_ENTER},        {'\b', INPUT_BACKSPACE},      {KEY_BACKSPACE, INPUT_BACKSPACE},
        {KEY_PPAGE, INPUT_PAGE_UP}, {KEY_NPAGE, INPUT_PAGE_DOWN}, {KEY_HOME, INPUT_HOME},
        {KEY_END, INPUT_END},       {KEY_DC, INPUT_DELETE},
    };
    for (size_t i = 0; i < COUNT_OF(translations); i++)
        if (translations[i].code == code)
            return translations[i].key;
    if (code == INPUT_ESCAPE)
        return key_after_escape();
    return code > 0 && code <= 0xff ? code : INPUT_OTHER;
}

/* Curses would wait for ever for the rest of a mouse report that was cut off. */
size_t terminal_read(struct input *inputs, size_t room)
{
    const int flags = fcntl(STDIN_FILENO, F_GETFL);
    fcntl(STDIN_FILENO, F_SETFL, flags | O_NONBLOCK);
    size_t count = 0;
    for (int code; count < room && (code = wgetch(stdscr)) != ERR;)
        inputs[count++] = code == KEY_MOUSE ? mouse_input() : (struct input){.key = key_of(code)};
    fcntl(STDIN_FILENO, F_SETFL, flags);
    return count;
}

bool terminal_signal(const struct terminal *terminal, int key)
{
    static const struct {
        int control, number;
    } signals[] = {{VINTR, SIGINT}, {VQUIT, SIGQUIT}, {VSUSP, SIGTSTP}};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (key == terminal->shell_modes.c_cc[signals[i].control])
            return kill(tcgetpgrp(STDIN_FILENO) == getpgrp() ? 0 : getpid(), signals[i].number) ==
                   0;
    return false;
}
