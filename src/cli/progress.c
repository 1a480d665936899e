#include "cli/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "report/print.h"
#include "report/remarks.h"

#define BAR_INTERVAL_NS (100 * NS_PER_MS)
#define LINE_INTERVAL_NS (5 * NS_PER_S)

enum { BAR_WIDTH = 16 };

struct progress progress_start(void)
{
    const char *const terminal = getenv("TERM");
    return (struct progress){
        .on_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
        .shown_ns = clock_now(&system_clock),
    };
}

static void start_with_bar(double fraction, char *line, size_t size)
{
    text_copy(line, size, "[");
    for (int i = 0; i < BAR_WIDTH; i++)
        text_append(line, size, "%c", i + 0.5 < fraction * BAR_WIDTH ? '#' : '.');
    text_append(line, size, "] ");
}

static void describe(const struct case_progress *state, char *line, size_t size)
{
    start_with_bar(state->fraction, line, size);
    text_append(line, size, "%zu/%zu", state->finished, state->total);
    /* A slow start knows its own time better, but not that of the cases after it. */
    const struct case_result *const current = state->current;
    const bool is_slow = current && current->start.is_slow;
    const bool has_own_time =
        is_slow && (isnan(state->left_ns) || state->finished + 1 == state->total);
    if (!isnan(state->left_ns) && !has_own_time)
        text_append(line, size, ", about %s left", time_left_text(state->left_ns).text);
    if (!current)
        return;
    text_append(line, size, "  ");
    if (current->phase == PHASE_COOLING)
        text_append(line, size, "%s: ", remark_on_cooling(current).text);
    else if (is_slow || (current->phase != PHASE_WAITING && current->phase != PHASE_SAMPLING))
        text_append(line, size,
                    "%s: ", (has_own_time ? remark_on_progress : remark_on_step)(current).text);
    text_append(line, size, "%s", case_title(current->workload, &current->problem).text);
}

static bool is_due(const struct progress *progress)
{
    const int64_t since = clock_now(&system_clock) - progress->shown_ns;
    return progress->on_terminal ? !progress->is_shown || since >= BAR_INTERVAL_NS
                                 : since >= LINE_INTERVAL_NS;
}

static void show_line(struct progress *progress, const char *line)
{
    if (progress->on_terminal)
        fprintf(stderr, "\r%.*s\033[K", width_of(stderr) - 1, line);
    else
        fprintf(stderr, "%s\n", line);
    progress->is_shown = progress->on_terminal;
    progress->shown_ns = clock_now(&system_clock);
}

void progress_show(struct progress *progress, const struct case_progress *state)
{
    char line[256];
    if (!is_due(progress))
        return;
    describe(state, line, sizeof line);
    show_line(progress, line);
}

void progress_show_stage(struct progress *progress, const char *stage, double fraction)
{
    char line[256];
    if (!is_due(progress))
        return;
    start_with_bar(fraction, line, sizeof line);
    text_append(line, sizeof line, "%.0f%%  %s", 100 * fraction, stage);
    show_line(progress, line);
}

void progress_clear(struct progress *progress)
{
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}
