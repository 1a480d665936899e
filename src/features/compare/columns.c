#include "features/compare/columns.h"

#include "base/sizes.h"
#include "features/compare/diff_notes.h"

static void add_identity(struct record *record, const struct timed_row *row)
{
    const char *const *const label = row->labels->of;
    record_text(record, "workload", label[LABEL_WORKLOAD]);
    record_text(record, "impl", label[LABEL_IMPL]);
    record_count(record, "in", true, row->shape[SHAPE_IN]);
    record_count(record, "out", true, row->shape[SHAPE_OUT]);
    record_count(record, "rank", true, row->shape[SHAPE_RANK]);
    record_count(record, "batch", true, row->shape[SHAPE_BATCH]);
    record_text(record, "dtype", label[LABEL_DTYPE]);
    record_count(record, "threads", true, row->shape[SHAPE_THREADS]);
    record_text(record, "cache", label[LABEL_CACHE]);
    record_text(record, "device", label[LABEL_DEVICE]);
    record_text(record, "launch", label[LABEL_LAUNCH]);
    record_amount(record, "adapters", row->shape[SHAPE_ADAPTERS]);
    record_text(record, "flags", label[LABEL_DETAILS]);
}

static void add_side(struct record *record, const struct change_side *side, enum age age)
{
    static const char *const names[AGE_COUNT][7] = {
        {"old_runs", "old_median_ns", "old_speedup", "old_cpu", "old_blas", "old_blas_core",
         "old_version"},
        {"new_runs", "new_median_ns", "new_speedup", "new_cpu", "new_blas", "new_blas_core",
         "new_version"},
    };
    static const enum label labels[] = {LABEL_CPU, LABEL_BLAS, LABEL_BLAS_CORE, LABEL_VERSION};
    const char *const *name = names[age];
    record_count(record, *name++, true, side->used);
    record_real(record, *name++, (double)side->median_ns);
    record_real(record, *name++, (double)side->speedup);
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        record_text(record, *name++, side->row ? side->row->labels->of[labels[i]] : NULL);
}

static void add_statistic(struct record *record, const struct change *change,
                          enum statistic statistic)
{
    static const char *const names[STATISTIC_COUNT][5] = {
        {"old_mean_ns", "new_mean_ns", "mean_change_pct", "mean_change_low_pct",
         "mean_change_high_pct"},
        {"old_p95_ns", "new_p95_ns", "p95_change_pct", "p95_change_low_pct", "p95_change_high_pct"},
        {"old_p99_ns", "new_p99_ns", "p99_change_pct", "p99_change_low_pct", "p99_change_high_pct"},
    };
    const char *const *name = names[statistic];
    const struct estimate slowdown = change_of_statistic(change, statistic);
    for (enum age age = 0; age < AGE_COUNT; age++)
        record_real(record, *name++, (double)change->statistics[statistic].ns[age]);
    record_real(record, *name++, 100 * slowdown.value);
    record_real(record, *name++, 100 * slowdown.low);
    record_real(record, *name, 100 * slowdown.high);
}

static void fill(const void *changes, size_t row, struct record *record)
{
    const struct change *const change = (const struct change *)changes + row;
    add_identity(record, change_row(change));
    record_text(record, "verdict", outcome_name(change->outcome));
    record_text(record, "basis", change_basis(change));
    record_real(record, "change_pct", 100 * change->slowdown.value);
    record_real(record, "change_low_pct", 100 * change->slowdown.low);
    record_real(record, "change_high_pct", 100 * change->slowdown.high);
    record_real(record, "drift_pct", 100 * change_drift(change));
    for (enum age age = 0; age < AGE_COUNT; age++)
        add_side(record, &change->sides[age], age);
    record_text(record, "note", change_note(change).text);
    record_format(record);
    record_text(record, "not_judged", not_judged_name(change_not_judged(change)));
    record_text(record, "figure", change_deciding_statistic(change).name);
    record_text(record, "regressed", change_regressed(change).text);
    for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        add_statistic(record, change, statistic);
}

struct records diff_columns_of(const struct diff *diff)
{
    return (struct records){diff->count, fill, diff->changes};
}
