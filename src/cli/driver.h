/* What the commands that measure share: the engine, exports, progress, signals and the status. */
#ifndef CLI_DRIVER_H
#define CLI_DRIVER_H

#include "cli/commands.h"
#include "cli/interrupts.h"
#include "cli/progress.h"
#include "features/tune/store.h"
#include "report/budget.h"
#include "report/print.h"

struct driver {
    const struct options *options;
    struct engine *engine;
    struct listener warnings;
    struct tuning_store tuning_store; /* already read, unless --untuned */
    struct exporter *exporters[EXPORT_FORMAT_COUNT];
    bool prints_table; /* false where an export takes standard output */
    struct printer
        printer; /* without prints_table it writes to standard error: give it only advice */
    struct device_facts machine; /* as far as the cases use it */
    struct progress progress;

    enum status status;
    bool cannot_save;            /* output has failed, so further results would be lost */
    bool has_results, has_saved; /* there is any row; any row is in a file */
    struct {
        size_t count;
        struct error first;
    } checks[GRADE_FAILED + 1]; /* by grade */
};

/* Every function reports its own errors, and sets the status. Always end with driver_close(). */
bool driver_open(struct driver *driver, const struct options *options, size_t workers);

/* Opens the exports, if there are columns, and names the machine. `plan` may be NULL. */
bool driver_begin(struct driver *driver, const struct plan *plan);

typedef void case_listener(void *context, const struct case_result *result);

/*
 * Measures until the cases are done or the driver must stop. The listener, which may be NULL and
 * may print, gets each result after the case source has. It also gets those that a signal cut
 * short.
 */
void driver_follow(struct driver *driver, struct case_source cases, case_listener *listen,
                   void *context);

/* Waits until the descriptor is readable, a signal comes, or the progress is due to be shown. */
void driver_await(int descriptor);

/* Flushes standard output. If that fails, the driver must stop. */
void driver_flush(struct driver *driver);

/* Call it before printing the same rows, since a closed pipe ends the run. */
void driver_save(struct driver *driver, struct records records);

/* Folds a test's grade into the status. `text` names the test, and gives the cause and the fix. */
void driver_judge(struct driver *driver, enum grade grade, const char *text);
void driver_judge_checks(struct driver *driver, const struct check *checks, size_t count);

/* Warns, before measuring, of checks that cannot be judged. */
void driver_warn_unmeasurable(const struct check *checks, size_t count);

/* These go to standard error, and into a Markdown report. A failure also sets the status. */
__attribute__((format(printf, 2, 3))) void driver_warn(struct driver *driver, const char *format,
                                                       ...);
void driver_fail(struct driver *driver, const struct error *error);

static inline bool driver_must_stop(const struct driver *driver)
{
    return interrupts_signal() || driver->cannot_save;
}

/* After a signal it does not return: the program dies by that signal. */
enum status driver_close(struct driver *driver);

#endif
