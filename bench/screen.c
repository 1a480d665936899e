/* Times the built program's screen on a pseudo-terminal. */
#include <err.h>
#include <limits.h>
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/text.h"
#include "base/units.h"
#include "bench.h"
#include "stats/order.h"

enum { STARTS = 5, KEYS = 20, PAIRS = 7, PATIENCE_MS = 30000, COST_MS = 3500 };

/* The legend of the histograms, which is drawn with the first. */
static const char histogram_mark[] = "◆ median";

struct program {
    pid_t pid;
    int terminal;
};

static const struct winsize usual_size = {36, 120, 0, 0}, large_size = {55, 200, 0, 0};

/* The bytes that all programs so far have sent to their terminals. */
static size_t bytes_shown;

static double now_ns(void)
{
    return (double)clock_now(&system_clock);
}

static struct program start_at(struct winsize size, const char *arguments)
{
    char folder[PATH_MAX] = "", command[512];
    if (readlink("/proc/self/exe", folder, sizeof folder - 1) < 0)
        err(EXIT_FAILURE, "cannot find this program's folder");
    text_format(command, sizeof command,
                "TERM=xterm-256color LC_ALL=C.UTF-8 exec \"${0%%/*}/loraprof\" %s", arguments);
    struct program program;
    program.pid = forkpty(&program.terminal, NULL, NULL, &size);
    if (program.pid < 0)
        err(EXIT_FAILURE, "cannot open a pseudo-terminal");
    if (program.pid == 0) {
        execl("/bin/sh", "sh", "-c", command, folder, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    return program;
}

static struct program start(const char *arguments)
{
    return start_at(usual_size, arguments);
}

/* Reads until the mark, if one is given, the time limit or the program's end. True on the mark. */
static bool read_until(struct program program, const char *mark, int limit_ms)
{
    char text[4096];
    size_t kept = 0;
    const double end_ns = now_ns() + limit_ms * 1e6;
    while (poll(&(struct pollfd){program.terminal, POLLIN, 0}, 1,
                (int)fmax(0, (end_ns - now_ns()) / 1e6)) > 0) {
        const ssize_t count = read(program.terminal, text + kept, sizeof text - kept);
        if (count <= 0)
            break;
        bytes_shown += (size_t)count;
        const size_t length = kept + (size_t)count;
        if (mark && memmem(text, length, mark, strlen(mark)))
            return true;
        kept = mark ? size_min(length, strlen(mark)) : 0;
        memmove(text, text + length - kept, kept);
    }
    return false;
}

static void await(struct program program, const char *mark)
{
    if (!read_until(program, mark, PATIENCE_MS))
        errx(EXIT_FAILURE, "the screen never showed '%s': free some memory, and try again", mark);
}

static void press(struct program program, char key)
{
    if (write(program.terminal, &key, 1) != 1)
        err(EXIT_FAILURE, "cannot press '%c'", key);
}

static void await_exit(struct program program)
{
    int status = 0;
    read_until(program, NULL, PATIENCE_MS);
    waitpid(program.pid, &status, 0);
    close(program.terminal);
    if (status != 0)
        errx(EXIT_FAILURE, "loraprof failed: run it by hand to see why");
}

static void quit(struct program program)
{
    press(program, 'q');
    await_exit(program);
}

static void print_spread(const char *figure, const char *arguments, double *values, size_t count,
                         struct quantity (*format)(double value))
{
    order_sort(values, count);
    printf("| %s | `loraprof %s` | %s (median of %zu; %s to %s) |\n", figure, arguments,
           format(order_median(values, count)).text, count, format(values[0]).text,
           format(values[count - 1]).text);
}

static void time_first_histogram(void)
{
    double times[STARTS];
    for (size_t i = 0; i < STARTS; i++) {
        const double begun = now_ns();
        const struct program program = start("--dim 4096");
        await(program, histogram_mark);
        times[i] = now_ns() - begun;
        quit(program);
    }
    print_spread("First histogram", "--dim 4096", times, STARTS, units_duration);
}

/* To keep a case allocating, it is started afresh before each key. */
static void time_keys(const char *figure, const char *arguments, bool is_allocating)
{
    double times[KEYS];
    const struct program program = start(arguments);
    await(program, is_allocating ? "PREPARING" : histogram_mark);
    for (size_t i = 0; i < KEYS; i++) {
        if (is_allocating)
            press(program, 'r');
        read_until(program, NULL, 100 + 7 * (int)i);
        const double begun = now_ns();
        press(program, '?');
        await(program, "Repaint");
        times[i] = now_ns() - begun;
        press(program, '?');
    }
    quit(program);
    print_spread(figure, arguments, times, KEYS, units_duration);
}

/* The CPU time of the screen's threads. Cases run in a child process, which is not counted. */
static double cpu_ns(struct program program)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(program.pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        errx(EXIT_FAILURE, "cannot read the screen's CPU time");
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void measure_cost(const char *figure, struct winsize size, const char *arguments,
                         const char *mark)
{
    const struct program program = start_at(size, arguments);
    await(program, mark);
    read_until(program, NULL, 200);
    const double begun = now_ns(), used = cpu_ns(program);
    const size_t bytes = bytes_shown;
    read_until(program, NULL, COST_MS);
    const double spent_ns = now_ns() - begun;
    printf("| %s | %dx%d | `loraprof %s` | %.2f%% | %.1f KB/s |\n", figure, size.ws_col,
           size.ws_row, arguments, 100 * (cpu_ns(program) - used) / spent_ns,
           (double)(bytes_shown - bytes) * 1e6 / spent_ns);
    quit(program);
}

static void measure_following(void)
{
    char path[] = "/tmp/loraprof-bench-XXXXXX", arguments[128];
    if (close(mkstemp(path)) != 0)
        err(EXIT_FAILURE, "cannot create %s", path);
    text_format(arguments, sizeof arguments, "run --dim 64 --rank 1..8 --time 10ms --csv %s", path);
    await_exit(start(arguments));
    text_format(arguments, sizeof arguments, "view %s", path);
    measure_cost("Following a still file", usual_size, arguments, "Findings");
    unlink(path);
}

static void measure_costs(void)
{
    const struct winsize sizes[] = {usual_size, large_size};
    puts("| The screen | Size | Command | Share of a core | Output |\n|---|---|---|---|---|");
    measure_cost("Idle", usual_size, "--dim 512 --time 100ms", "DONE");
    measure_following();
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        measure_cost("Live, watching", sizes[i], "--dim 512 --watch", histogram_mark);
        measure_cost("Sweep", sizes[i], "--dim 512 --rank 1..64 --batch 1..64", "Findings");
    }
    measure_cost("Sweep of short cases", large_size,
                 "--dim 512 --rank 1..64 --batch 1..64 --time 200ms", "Findings");
    putchar('\n');
    fflush(stdout);
}

/* The commas before the place, outside quotes. */
static size_t column_at(const char *line, const char *place)
{
    size_t column = 0;
    for (bool is_quoted = false; line < place; line++) {
        is_quoted ^= *line == '"';
        column += *line == ',' && !is_quoted;
    }
    return column;
}

static double fused_median(FILE *csv)
{
    char line[4096];
    const char *const heading = fgets(line, sizeof line, csv) ? strstr(line, "median_ns") : NULL;
    const size_t column = heading ? column_at(line, heading) : 0;
    while (heading && fgets(line, sizeof line, csv))
        for (const char *cell = strstr(line, ",fused,"); cell && *cell; cell++)
            if (column_at(line, cell) == column)
                return strtod(cell, NULL);
    errx(EXIT_FAILURE, "the export has no median for fused");
}

/* Both ways sample for a second, and with the same probes. */
static double median_of(bool on_screen, const char *shape)
{
    char path[] = "/tmp/loraprof-bench-XXXXXX", arguments[256];
    const int descriptor = mkstemp(path);
    FILE *const csv = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!csv)
        err(EXIT_FAILURE, "cannot create %s", path);
    text_format(arguments, sizeof arguments,
                "%s %s --calls 1000 --time 1s --min-samples 1000000000 --csv %s",
                on_screen ? "" : "run", shape, path);
    const struct program program = start(arguments);
    if (on_screen) {
        await(program, "DONE");
        press(program, 'q');
    }
    await_exit(program);
    unlink(path);
    const double median = fused_median(csv);
    fclose(csv);
    return median;
}

static void compare_medians(const char *shape)
{
    double screen[PAIRS], noise[PAIRS], before = median_of(false, shape);
    for (size_t i = 0; i < PAIRS; i++) {
        screen[i] = median_of(true, shape) / before;
        const double after = median_of(false, shape);
        noise[i] = after / before;
        before = after;
    }
    print_spread("Median of `fused`, screen over `run`", shape, screen, PAIRS, units_ratio);
    print_spread("The noise floor, `run` over `run`", shape, noise, PAIRS, units_ratio);
}

void bench_screen(void)
{
    measure_costs();
    puts("| Figure, at 120x36 | Command | Measured |\n|---|---|---|");
    time_first_histogram();
    time_keys("Answer to a key while a case allocates", "--dim 12288 --batch 256", true);
    time_keys("Answer to a key while a case runs", "--dim 4096 --batch 256 --watch", false);
    compare_medians("--dim 256");
    compare_medians("--dim 4096");
}
