/* Makes up runs and compares them, for the tests of `compare`. */
#ifndef SUPPORT_DIFF_RUNS_H
#define SUPPORT_DIFF_RUNS_H

#include "base/sizes.h"
#include "base/text.h"
#include "features/compare/diff_notes.h"
#include "report/import/saved_row.h"
#include "support/check.h"

static const struct change_limits usual = {.warn = 0.02, .fail = 0.05, .placement = 0.03};
static struct diff diff;
static struct error error;
static size_t runs;

#define WRITE(array, text) text_copy(array, sizeof(array), text)

/* A case's two rows. */
struct run {
    struct saved_row baseline, tuned;
};

static inline struct saved_row saved_row_of(const char *impl, double ns)
{
    struct saved_row row;
    saved_row_clear(&row);
    WRITE(row.workload, "forward");
    WRITE(row.baseline, "openblas");
    WRITE(row.cpu, "Zen");
    WRITE(row.blas, "OpenBLAS 1");
    WRITE(row.impl, impl);
    text_format(row.time_utc, sizeof row.time_utc, "%zu", runs);
    row.in = row.out = row.rank = row.batch = row.threads = 1;
    row.ns.median = ns;
    row.ns.min = 0.8 * ns;
    row.cv = 0.1;
    row.rounds = 30;
    row.samples = 100000;
    return row;
}

static inline struct run run_of(double baseline_ns, double tuned_ns)
{
    runs++;
    struct run run = {saved_row_of("openblas", baseline_ns), saved_row_of("tuned", tuned_ns)};
    const double speedup = baseline_ns / tuned_ns;
    run.tuned.speedup = (struct estimate){speedup, speedup / 1.02, speedup * 1.02};
    return run;
}

#define SET_TEXT(run, member, text)                                                                \
    (WRITE((run).baseline.member, text), WRITE((run).tuned.member, text))

static inline void add(enum age age, struct run run)
{
    require(export_rows_add(&diff.lists[age], &run.baseline, &error));
    require(export_rows_add(&diff.lists[age], &run.tuned, &error));
}

static inline bool finish(struct change_limits limits)
{
    export_rows_finish(&diff.lists[OLD]);
    export_rows_finish(&diff.lists[NEW]);
    return diff_compare(&diff, limits, &error);
}

static inline const struct change *change_of(const char *impl)
{
    size_t i = 0;
    while (i < diff.count &&
           strcmp(change_row(&diff.changes[i])->labels->of[LABEL_IMPL], impl) != 0)
        i++;
    require(i < diff.count);
    return &diff.changes[i];
}

static inline bool is_judged(struct run old, struct run new)
{
    diff_free(&diff);
    add(OLD, old);
    add(NEW, new);
    return finish(usual);
}

static inline const struct change *compare(struct run old, struct run new)
{
    require(is_judged(old, new));
    return change_of("tuned");
}

static inline void assert_not_judged(struct run old, struct run new, enum outcome outcome,
                                     const char *cause)
{
    assert_false(is_judged(old, new));
    assert_int_equal(change_of("tuned")->outcome, outcome);
    assert_contains(error.message, cause);
}

static inline void assert_noted(const char *part)
{
    struct remark notes[DIFF_NOTE_COUNT];
    char all[sizeof notes] = "";
    diff_notes(&diff, notes);
    for (size_t i = 0; i < DIFF_NOTE_COUNT; i++)
        text_append(all, sizeof all, "%s\n", notes[i].text);
    for (size_t i = 0; i < diff.count; i++)
        text_append(all, sizeof all, "%s\n", change_note(&diff.changes[i]).text);
    assert_contains(all, part);
}

static inline int clear(void **state)
{
    (void)state;
    diff_free(&diff);
    return 0;
}

#endif
