#include "formats/diff_files.h"

#include <string.h>

#include "advice/compare/diff_notes.h"
#include "base/sizes.h"
#include "base/thread.h"
#include "formats/importer.h"

struct reading {
    const char *path;
    struct timing_list *list;
    bool is_read;
    struct error error;
};

static void *read_history(void *context)
{
    struct reading *const reading = context;
    reading->is_read =
        importer_read_file(reading->path, timing_list_add, reading->list, &reading->error);
    if (reading->is_read)
        timing_list_finish(reading->list);
    return NULL;
}

bool diff_files_read(const char *const paths[AGE_COUNT], struct diff *diff, struct error *error)
{
    if (strcmp(paths[OLD], "-") == 0 && strcmp(paths[NEW], "-") == 0)
        return FAIL(error, "standard input can be only one of the two files");
    struct reading old = {.path = paths[OLD], .list = &diff->lists[OLD]};
    struct reading new = {.path = paths[NEW], .list = &diff->lists[NEW]};
    pthread_t thread;
    if (!thread_start(&thread, "reader", read_history, &old, error))
        return false;
    read_history(&new);
    pthread_join(thread, NULL);
    *error = old.is_read ? new.error : old.error;
    return old.is_read && new.is_read;
}

static void add_identity(struct record *record, const struct timing *row)
{
    const char *const *const label = row->labels->of;
    record_text(record, "workload", label[LABEL_WORKLOAD]);
    record_text(record, "impl", label[LABEL_IMPL]);
    record_count(record, "in", true, row->shape[EXTENT_IN]);
    record_count(record, "out", true, row->shape[EXTENT_OUT]);
    record_count(record, "rank", true, row->shape[EXTENT_RANK]);
    record_count(record, "batch", true, row->shape[EXTENT_BATCH]);
    record_text(record, "dtype", label[LABEL_DTYPE]);
    record_count(record, "threads", true, row->shape[EXTENT_THREADS]);
    record_text(record, "cache", label[LABEL_CACHE]);
    record_text(record, "device", label[LABEL_DEVICE]);
    record_text(record, "launch", label[LABEL_LAUNCH]);
    record_amount(record, "adapters", row->shape[EXTENT_ADAPTERS]);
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

static void add_change(struct record *record, const struct change *change)
{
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
}

static void fill(const void *changes, size_t row, struct record *record)
{
    add_change(record, (const struct change *)changes + row);
}

struct records diff_files_records(const struct diff *diff)
{
    return (struct records){diff->count, fill, diff->changes};
}

void diff_files_name_columns(struct record *record)
{
    struct labels labels;
    for (enum label label = 0; label < LABEL_COUNT; label++)
        labels.of[label] = "";
    const struct timing blank = {.labels = &labels};
    add_change(record, &(struct change){.sides = {{.row = &blank}, {.row = &blank}}});
}
