#include "tui/session/loop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/signals.h"
#include "base/sizes.h"
#include "features/sweep/export_watcher.h"
#include "tui/actions.h"
#include "tui/frame/frame.h"
#include "tui/paste.h"
#include "tui/terminal.h"

enum {
    FRAME_MS = 200,
    SLOW_FRAME_MS = 500,
    FOLLOW_MS = 500,
    PLUGIN_POLL_MS = 50,
    CELLS_A_MS = 22,
    MOST_EMPTY_READS = 8,
    MOST_INPUTS = 4096 /* the size of a terminal's input buffer */
};

/* How soon the screen must be redrawn. */
enum staleness { FRESH, STALE_BY_NEXT_FRAME, STALE_NOW };

struct loop {
    struct session *session;
    struct terminal *terminal;
    int signals;
    enum staleness staleness;
    bool needs_reset, has_ended;
    int empty_reads; /* in a row */
    int fatal_signal;
    struct paste paste;
    int64_t drawn_at, followed_at, typed_at;
};

bool loop_open_signals(int *descriptor, struct error *error)
{
    static const int numbers[] = {SIGINT,  SIGTERM, SIGHUP,   SIGQUIT, SIGUSR1, SIGUSR2,
                                  SIGXCPU, SIGTSTP, SIGWINCH, SIGPIPE, SIGXFSZ};
    return signals_open(numbers, COUNT_OF(numbers), descriptor, error);
}

static void drop_input(struct loop *loop)
{
    terminal_drop_input(loop->terminal, loop->paste.is_open ? paste_timeout_ms(&loop->paste) : 0);
    loop->paste = (struct paste){0};
}

/* SIGPIPE and SIGXFSZ are ignored, since the write that failed reports its own error. */
static void take_signals(struct loop *loop)
{
    for (int number; !loop->has_ended && (number = signals_take(loop->signals)) != 0;) {
        if (number == SIGTSTP) {
            drop_input(loop);
            terminal_suspend(loop->terminal);
            signals_deliver(SIGTSTP);
        } else if (number != SIGWINCH && number != SIGPIPE && number != SIGXFSZ) {
            loop->fatal_signal = number;
            loop->has_ended = true;
        }
        loop->needs_reset = true;
        loop->staleness = STALE_NOW;
    }
}

/* Earlier keys may have changed the screen, so redraw before finding what was clicked. */
static void take_input(struct loop *loop, struct input input)
{
    struct ui *const ui = &loop->session->ui;
    const struct canvas canvas = terminal_canvas(loop->terminal);
    if (input.key == INPUT_CLICK && loop->staleness == STALE_NOW)
        frame_draw(canvas, ui);
    if (input.key == INPUT_CLICK)
        actions_click(ui, canvas_hit(canvas, input.x, input.y));
    else
        actions_press(ui, input.key);
    loop->has_ended = ui->wants_to_quit;
    loop->needs_reset |= ui->wants_repaint;
    ui->wants_repaint = false;
    loop->staleness = STALE_NOW;
    session_follow(loop->session);
}

/* Returns false after a key that sends a signal: like a terminal, it drops the rest. */
static bool take_inputs(struct loop *loop, const struct input *inputs, size_t count)
{
    for (size_t i = 0; i < count && !loop->has_ended; i++) {
        if (paste_take(&loop->paste, &loop->session->ui, inputs + i, count - i))
            loop->staleness = loop->paste.is_open ? loop->staleness : STALE_NOW;
        else if (terminal_signal(loop->terminal, inputs[i].key))
            return false;
        else if (inputs[i].key != INPUT_RELEASE)
            take_input(loop, inputs[i]);
    }
    return !loop->has_ended;
}

/* Input that is always readable but yields no key means that the terminal has gone. */
static void take_keys(struct loop *loop)
{
    struct input inputs[MOST_INPUTS];
    size_t count;
    loop->empty_reads++;
    do {
        count = terminal_read(inputs, MOST_INPUTS);
        loop->empty_reads = count > 0 ? 0 : loop->empty_reads;
    } while (take_inputs(loop, inputs, count) && count == MOST_INPUTS);
    loop->typed_at = clock_now(&system_clock);
    loop->has_ended |= loop->empty_reads >= MOST_EMPTY_READS;
}

/* A single case's new phase and first samples are drawn at once, and the rest at the next frame. */
static void take_news(struct loop *loop)
{
    const struct pane *const pane = loop->session->ui.shown;
    const struct case_result *const result = &pane->snapshot.result;
    const enum phase phase = result->phase;
    const bool was_empty = result->rounds == 0;
    if (!session_read(loop->session))
        return;
    if (pane_case_count(pane) == 1 && (result->phase != phase || was_empty))
        loop->staleness = STALE_NOW;
    else if (loop->staleness == FRESH)
        loop->staleness = STALE_BY_NEXT_FRAME;
}

static bool follows_sensors(const struct ui *ui)
{
    return !ui_is_idle(ui) || ui->shown->view->follows_sensors;
}

static int ms_left(int64_t begun_at, int period_ms)
{
    const int64_t since_ms = (clock_now(&system_clock) - begun_at) / NS_PER_MS;
    return since_ms < period_ms ? period_ms - (int)since_ms : 0;
}

/* Larger screens cost more to draw, and views of many cases change less, so both redraw slower. */
static int frame_ms(const struct loop *loop)
{
    const struct canvas canvas = terminal_canvas(loop->terminal);
    if (pane_case_count(loop->session->ui.shown) > 1)
        return SLOW_FRAME_MS;
    return int_clamp(canvas.width * canvas.height / CELLS_A_MS, FRAME_MS, SLOW_FRAME_MS);
}

static int ms_to_next_frame(const struct loop *loop)
{
    return ms_left(loop->drawn_at, frame_ms(loop));
}

static int ms_to_next_file_poll(const struct loop *loop)
{
    return loop->session->ui.file->is_behind ? 0 : ms_left(loop->followed_at, FOLLOW_MS);
}

/* A change renumbers the cases, so the screen must be redrawn before the next click. */
static void follow_file(struct loop *loop)
{
    if (!ui_follows_file(&loop->session->ui) || ms_to_next_file_poll(loop) > 0)
        return;
    loop->followed_at = clock_now(&system_clock);
    if (ui_read_file(&loop->session->ui))
        loop->staleness = STALE_NOW;
}

static bool draw_if_due(struct loop *loop, struct error *error)
{
    if (loop->staleness == FRESH ||
        (loop->staleness == STALE_BY_NEXT_FRAME && ms_to_next_frame(loop) > 0))
        return true;
    if (loop->needs_reset && !terminal_reset(loop->terminal, error))
        return false;
    struct ui *const ui = &loop->session->ui;
    if (loop->needs_reset)
        terminal_use_theme(loop->terminal, &ui->preferences.theme);
    terminal_use_mouse(loop->terminal, !ui->options->no_mouse && !dialog_frees_mouse(ui));
    frame_draw(terminal_canvas(loop->terminal), ui);
    terminal_show(loop->terminal);
    loop->needs_reset = false;
    loop->staleness = FRESH;
    loop->drawn_at = clock_now(&system_clock);
    return true;
}

static int ms_to_end_of_paste(const struct loop *loop)
{
    return ms_left(loop->typed_at, paste_timeout_ms(&loop->paste));
}

static void end_silent_paste(struct loop *loop)
{
    if (!loop->paste.is_open || ms_to_end_of_paste(loop) > 0)
        return;
    paste_end(&loop->paste, &loop->session->ui);
    loop->staleness = STALE_NOW;
}

static int wait_ms(const struct loop *loop)
{
    if (loop->paste.is_open)
        return int_min(ms_to_end_of_paste(loop), FRAME_MS);
    if (ui_follows_plugins(&loop->session->ui))
        return loop->staleness == FRESH ? PLUGIN_POLL_MS
                                        : int_min(PLUGIN_POLL_MS, ms_to_next_frame(loop));
    if (loop->staleness != FRESH)
        return ms_to_next_frame(loop);
    if (loop->session->ui.check.thread)
        return FRAME_MS;
    if (ui_follows_file(&loop->session->ui))
        return ms_to_next_file_poll(loop);
    return follows_sensors(&loop->session->ui) ? FRAME_MS : -1;
}

static bool take_events(struct loop *loop, struct error *error)
{
    enum { SIGNALS, KEYS, NEWS, LOAD };
    struct pollfd sources[] = {
        [SIGNALS] = {.fd = loop->signals, .events = POLLIN},
        [KEYS] = {.fd = STDIN_FILENO, .events = POLLIN},
        [NEWS] = {.fd = engine_descriptor(session_engine(loop->session)), .events = POLLIN},
        [LOAD] = {.fd = load_runner_descriptor(&loop->session->runner), .events = POLLIN},
    };
    if (poll(sources, COUNT_OF(sources), wait_ms(loop)) < 0 && errno != EINTR)
        return FAIL(error, "cannot wait for keys (%s)", strerror(errno));
    if (follows_sensors(&loop->session->ui) && session_read_machine(loop->session) &&
        loop->staleness == FRESH)
        loop->staleness = STALE_BY_NEXT_FRAME;
    if (sources[NEWS].revents || sources[LOAD].revents || loop->session->ui.check.thread)
        take_news(loop);
    if (ui_reload_plugins(&loop->session->ui, clock_now(&system_clock))) {
        session_follow(loop->session);
        loop->staleness = STALE_NOW;
    }
    follow_file(loop);
    /* After Ctrl-Z the shell may have read the keys, so poll again before reading them. */
    if (sources[SIGNALS].revents)
        take_signals(loop);
    else if (sources[KEYS].revents & ~POLLIN)
        loop->has_ended = true;
    else if (sources[KEYS].revents)
        take_keys(loop);
    else
        end_silent_paste(loop);
    return true;
}

bool loop_run(struct session *session, const struct theme *theme, int signals, int *fatal_signal,
              struct error *error)
{
    struct loop loop = {session, terminal_open(theme, error), signals, .staleness = STALE_NOW};
    if (!loop.terminal)
        return false;
    session_follow(session);
    bool is_ok = true;
    while (is_ok && !loop.has_ended)
        is_ok = draw_if_due(&loop, error) && take_events(&loop, error);
    drop_input(&loop);
    session_finish(session);
    terminal_close(loop.terminal);
    *fatal_signal = loop.fatal_signal;
    return is_ok;
}
