/* The real program on a pseudo-terminal, under seeded random keys, clicks and resizes. */
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/random.h"
#include "base/sizes.h"
#include "base/text.h"
#include "support/check.h"
#include "support/files.h"

enum { BATCH = 20 };

#define PASTE_END "\033[201~"

/*
 * None quits, and none can spell a path that leaves the folder, or a large number: a digit comes
 * after Ctrl-U, and '/' only once every prompt is closed.
 */
static const char letters[] =
    "\t\t\r\r\r\033\033\033\014\023 ++--==?![]bBcefhjklLmMnNoprRsStTuvVwxzad";
static const char *const sequences[] = {
    "\033OA",
    "\033OB",
    "\033OB",
    "\033OC",
    "\033OD",
    "\033[Z",
    "\033[5~",
    "\033[6~",
    "\033OH",
    "\033OF",
    "\033[3~",
    "\033[99;9X",
    "\0251",
    "\0252",
    "\0253",
    "\0254",
    "\0255",
    "\0256",
    "\0252,4\r",
    "\0251..4\r",
    "\025bf16\r",
    "\025\303\251",
    "\025\377",
    "\033\033\033/",
    "\033\033\033=\0257\177",
    "\025CV>1%\r",
    "\033[200~x\r\033y",
};

static struct path folder;
static pid_t child;
static int terminal, device; /* the pseudo-terminal's two ends */

static void start(const char *words)
{
    char command[256];
    text_format(command, sizeof command, "exec \"$LORAPROF\" %s --sysroot small", words);
    require(openpty(&terminal, &device, NULL, NULL, &(struct winsize){24, 80, 0, 0}) == 0);
    child = fork();
    require(child >= 0);
    if (child > 0)
        return;
    static const char *const homes[] = {"HOME",           "TMPDIR",         "XDG_CONFIG_HOME",
                                        "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"};
    for (size_t i = 0; i < COUNT_OF(homes); i++)
        setenv(homes[i], folder.text, true);
    setenv("TERM", "xterm-256color", true);
    setenv("LC_ALL", "C.UTF-8", true);
    close(terminal);
    if (chdir(folder.text) == 0 && setsid() >= 0 && ioctl(device, TIOCSCTTY, 0) == 0 &&
        dup2(device, STDIN_FILENO) >= 0 && dup2(device, STDOUT_FILENO) >= 0)
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
    _exit(EXIT_FAILURE);
}

static bool has_ended(void)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

static size_t read_some(char *text, size_t size, int wait_ms)
{
    if (poll(&(struct pollfd){terminal, POLLIN, 0}, 1, wait_ms) <= 0)
        return 0;
    const ssize_t count = read(terminal, text, size);
    return count > 0 ? (size_t)count : 0;
}

static void await(const char *mark)
{
    char text[8192];
    size_t kept = 0;
    for (int idle_ms = 0; idle_ms < PATIENCE_MS && !has_ended(); idle_ms += 10) {
        const size_t length = kept + read_some(text + kept, sizeof text - kept, 10);
        if (memmem(text, length, mark, strlen(mark)))
            return;
        kept = size_min(length, strlen(mark));
        memmove(text, text + length - kept, kept);
    }
    fail_msg("the program has %s before '%s'", has_ended() ? "ended" : "stopped answering",
             mark + (*mark == '\033'));
}

/* Returns once they are read: keys that arrive together may be taken for a paste. */
static void send(const char *keys)
{
    char text[8192];
    require(write(terminal, keys, strlen(keys)) == (ssize_t)strlen(keys));
    for (int idle_ms = 0; idle_ms < PATIENCE_MS && !has_ended(); idle_ms++) {
        const bool has_keys = poll(&(struct pollfd){device, POLLIN, 0}, 1, 0) > 0;
        if (read_some(text, sizeof text, has_keys) == 0 && !has_keys)
            break;
    }
}

/* Until the new screen, which is painted whole, has the mark. */
static void resize(size_t width, size_t height, const char *mark)
{
    const struct winsize size = {(unsigned short)height, (unsigned short)width, 0, 0};
    require(ioctl(terminal, TIOCSWINSZ, &size) == 0 && kill(child, SIGWINCH) == 0);
    await(mark);
}

/* No click is on the last row, which has "Quit". */
static void add_event(struct random *random, size_t width, size_t height, char *keys, size_t size)
{
    static const int buttons[] = {0, 0, 0, 2, 64, 65};
    const size_t kind = random_below(random, 10);
    if (kind < 6 || height == 1) {
        text_append(keys, size, "%c", letters[random_below(random, sizeof letters - 1)]);
    } else if (kind < 9) {
        /* With no prompt open, some are taken for a paste, which would hold the next keys too. */
        text_append(keys, size, "%s" PASTE_END,
                    sequences[random_below(random, COUNT_OF(sequences))]);
    } else {
        const int button = buttons[random_below(random, COUNT_OF(buttons))];
        const size_t x = 1 + random_below(random, width), y = 1 + random_below(random, height - 1);
        text_append(keys, size, "\033[<%d;%zu;%zuM\033[<%d;%zu;%zum", button, x, y, button, x, y);
    }
}

static void assert_quits_cleanly(void)
{
    char text[8192];
    int status;
    struct termios modes;
    send(PASTE_END);
    send("\033\033\033?");
    resize(80, 24, "Help:");
    send("\033q");
    for (int idle_ms = 0; idle_ms < PATIENCE_MS && !has_ended(); idle_ms += 10)
        read_some(text, sizeof text, 10);
    require(has_ended() && waitpid(child, &status, 0) == child);
    child = 0;
    assert_int_equal(status, 0);
    require(tcgetattr(device, &modes) == 0);
    assert_true((modes.c_lflag & ICANON) && (modes.c_lflag & ECHO));
}

static void send_random_events(const char *words, int events, uint64_t seed)
{
    struct random random = {seed};
    start(words);
    await("Help");
    for (int sent = 0; sent < events; sent += BATCH) {
        const bool is_tiny = random_below(&random, 4) == 0;
        const size_t width = 1 + random_below(&random, is_tiny ? 12 : 200);
        const size_t height = 1 + random_below(&random, is_tiny ? 6 : 55);
        resize(width, height, "\033[2J");
        for (int i = 1; i < BATCH; i++) {
            char keys[64] = "";
            add_event(&random, width, height, keys, sizeof keys);
            send(keys);
        }
    }
    assert_quits_cleanly();
}

TEST(ten_thousand_random_events_break_nothing)
{
    send_random_events("--dim 32 --rank 2 --time 10ms", 10000, 1);
}

TEST(nor_do_they_in_a_file)
{
    send_random_events("view \"$SOURCE_DIR/tests/data/export_format_1.csv\"", 1000, 2);
}

static int set_up(__attribute__((unused)) void **state)
{
    folder = scratch_create();
    file_write(folder.text, "small/proc/meminfo", "MemAvailable: 131072 kB\n");
    return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    if (child > 0 && kill(child, SIGKILL) == 0)
        waitpid(child, NULL, 0);
    close(terminal);
    close(device);
    scratch_remove(&folder);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(ten_thousand_random_events_break_nothing, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(nor_do_they_in_a_file, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
