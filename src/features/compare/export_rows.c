#include "features/compare/export_rows.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/sizes.h"
#include "machine/conditions.h"
#include "report/wording.h"
#include "workloads/catalog.h"
#include "workloads/providers/providers.h"

/* LABEL_COUNT for a flag that has no bearing on a comparison. */
static enum label label_of_flag(const char *flag)
{
    static const struct {
        const char *flag;
        enum label label;
    } kinds[] = {
        {"skewed", LABEL_DETAILS},        {"dx", LABEL_DETAILS},
        {"weak_baseline", LABEL_SETTING}, {"shared_cache", LABEL_SETTING},
        {"unpinned", LABEL_SETTING},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(flag, kinds[i].flag) == 0)
            return kinds[i].label;
    for (size_t i = 0; i < DISTURBANCE_COUNT; i++)
        if (strcmp(flag, disturbance_kinds[i].flag) == 0)
            return LABEL_DISTURBANCES;
    return LABEL_COUNT;
}

/* These return the end of what they wrote. */
static char *write_flags(char *text, const struct saved_row *row, enum label label)
{
    char flags[sizeof row->flags], *end = text, *rest = NULL;
    memcpy(flags, row->flags, sizeof flags);
    *end = '\0';
    for (char *flag = strtok_r(flags, " ", &rest); flag; flag = strtok_r(NULL, " ", &rest))
        if (label_of_flag(flag) == label)
            end = stpcpy(stpcpy(end, end > text ? " " : ""), flag);
    return end + 1;
}

static char *write_labels(char *text, const struct saved_row *row)
{
    const char *const words[LABEL_COUNT] = {
        [LABEL_WORKLOAD] = row->workload,
        [LABEL_DTYPE] = row->dtype,
        [LABEL_ADAPTER_DTYPE] = row->adapter_dtype,
        [LABEL_CACHE] = cache_mode_names[row->cache],
        [LABEL_DEVICE] = row->device,
        [LABEL_LAUNCH] = row->launch,
        [LABEL_IMPL] = row->impl,
        [LABEL_CPU] = row->cpu,
        [LABEL_BLAS] = row->blas,
        [LABEL_BLAS_CORE] = row->blas_core,
        [LABEL_BASELINE] = row->baseline,
        [LABEL_VERSION] = row->version,
        [LABEL_KERNEL] = row->kernel,
        [LABEL_ERROR] = row->error.message,
    };
    for (enum label label = 0; label < LABEL_COUNT; label++)
        text = words[label] ? stpcpy(text, words[label]) + 1 : write_flags(text, row, label);
    return text;
}

static int order_bytes(const void *left, const void *right)
{
    const struct labels *const a = left, *const b = right;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return memcmp(a->text, b->text, a->size);
}

/* `pool` starts as NULL, and owns the result. NULL if memory runs out. */
static const struct labels *labels_share(void **pool, const struct saved_row *row,
                                         struct error *error)
{
    union {
        struct labels labels;
        char room[sizeof(struct labels) + sizeof *row];
    } wanted;
    char *const start = wanted.room + offsetof(struct labels, text);
    wanted.labels.size = (size_t)(write_labels(start, row) - start);
    struct labels *const *const known = tfind(&wanted.labels, pool, order_bytes);
    if (known)
        return *known;

    struct labels *const labels = error_calloc(sizeof *labels + wanted.labels.size, error);
    if (!labels)
        return NULL;
    labels->size = wanted.labels.size;
    const char *text = memcpy(labels->text, start, labels->size);
    for (enum label label = 0; label < LABEL_COUNT; label++, text += strlen(text) + 1)
        labels->of[label] = text;
    if (tsearch(labels, pool, order_bytes))
        return labels;
    free(labels);
    error_format(error, "out of memory: compare fewer rows at once");
    return NULL;
}

int labels_order(const struct labels *a, const struct labels *b, enum label first, enum label end)
{
    int order = 0;
    for (enum label label = first; a != b && order == 0 && label < end; label++)
        order = strcasecmp(a->of[label], b->of[label]);
    return order;
}

bool labels_name_library(const char *implementation)
{
    for (enum device device = 0; device < DEVICE_COUNT; device++) {
        for (size_t i = 0; catalog_at(device, i); i++) {
            const struct implementation *const row =
                workload_row_named(catalog_at(device, i), implementation);
            if (row)
                return row->provider->is_blas;
        }
    }
    return false;
}

/*
 * A speedup's interval allows for repeated looks at the data, so it is about six standard errors
 * wide.
 */
#define ERRORS_IN_INTERVAL 6

/* Consecutive samples are correlated, so only rounds count as independent. */
static double independent_samples(const struct saved_row *row)
{
    return isnan(row->rounds) ? fmin(row->samples, PAIRED_MIN_ROUNDS) : row->rounds;
}

/*
 * The standard error of the median's logarithm. A few long waits inflate the standard deviation but
 * not the median, so a third of the distance from median to minimum replaces it if that is smaller.
 */
static double median_error(const struct saved_row *row)
{
    const double cv = isnan(row->cv) ? row->ns.stddev / row->ns.median : row->cv;
    const double deviation = fmin(fabs(cv), fabs(log(row->ns.median / row->ns.min)) / 3);
    return deviation / sqrt(independent_samples(row));
}

static enum row_quality quality_of(const struct saved_row *row)
{
    if (row->stop == STOP_ERROR)
        return QUALITY_FAILED;
    if (!isfinite(row->ns.median + median_error(row)) ||
        independent_samples(row) < PAIRED_MIN_ROUNDS)
        return QUALITY_UNTIMED;
    if (row->thermal == THERMAL_INVALID)
        return QUALITY_HOT;
    return row->stop == STOP_INTERRUPTED || row->stop == STOP_RUNNING ? QUALITY_UNFINISHED
                                                                      : QUALITY_GOOD;
}

/* Prefers the interval of the rounds alone, as significance.c adds what varies between runs. */
static struct estimate speedup_of(const struct saved_row *row)
{
    return isnan(row->speedup_rounds_low + row->speedup_rounds_high)
               ? row->speedup
               : (struct estimate){row->speedup.value, row->speedup_rounds_low,
                                   row->speedup_rounds_high};
}

/* Leaves out the shape, the labels, and whatever needs the baseline's row. */
static struct timed_row measured(const struct saved_row *row)
{
    /* An interval of zero width means that a spreadsheet rounded it, and the speedup too. */
    const struct estimate speedup = speedup_of(row);
    const bool is_paired = speedup.low > 0 && speedup.high > speedup.low && speedup.value > 0;
    return (struct timed_row){
        .value = {is_paired ? (float)-log(speedup.value) : NAN, NAN, (float)log(row->ns.median)},
        .standard_error = {(float)(log(speedup.high / speedup.low) / ERRORS_IN_INTERVAL), NAN,
                           (float)median_error(row)},
        .calls = distribution_of(row),
        .rounds = (float)independent_samples(row),
        .run = text_hash(row->time_utc, strlen(row->time_utc)),
        .fingerprint =
            text_hash(&row->ns, sizeof row->ns) ^ text_hash(&row->speedup, sizeof row->speedup),
        .line = (uint32_t)row->line,
        .quality = quality_of(row),
    };
}

int timed_row_order(const struct timed_row *a, const struct timed_row *b, enum label end)
{
    for (enum shape_part part = 0; part < SHAPE_COUNT; part++)
        if (a->shape[part] != b->shape[part])
            return a->shape[part] < b->shape[part] ? -1 : 1;
    return labels_order(a->labels, b->labels, 0, end);
}

struct row_span row_span_take(struct row_span *rest, enum label end)
{
    struct row_span taken = {rest->first, 0};
    while (taken.count < rest->count &&
           timed_row_order(taken.first, &taken.first[taken.count], end) == 0)
        taken.count++;
    if (taken.count > 0)
        *rest = (struct row_span){rest->first + taken.count, rest->count - taken.count};
    return taken;
}

bool timed_row_is_baseline(const struct timed_row *timed)
{
    return strcasecmp(timed->labels->of[LABEL_IMPL], timed->labels->of[LABEL_BASELINE]) == 0;
}

static void append_unless(struct case_title *title, const char *word, const char *usual)
{
    if (*word && strcmp(word, usual) != 0)
        SAY(title, " %s", word);
}

struct case_title timed_row_title(const struct timed_row *timed)
{
    const char *const *const label = timed->labels->of;
    const uint32_t *const shape = timed->shape;
    struct case_title title;
    text_copy(title.text, sizeof title.text, label[LABEL_WORKLOAD]);
    if (shape[SHAPE_RANK] == 0)
        SAY(&title, " %" PRIu32, shape[SHAPE_OUT]);
    else
        SAY(&title, " %" PRIu32 "x%" PRIu32 " r%" PRIu32, shape[SHAPE_IN], shape[SHAPE_OUT],
            shape[SHAPE_RANK]);
    SAY(&title, " b%" PRIu32, shape[SHAPE_BATCH]);
    if (shape[SHAPE_THREADS] != 1)
        SAY(&title, " t%" PRIu32, shape[SHAPE_THREADS]);
    if (shape[SHAPE_ADAPTERS] > 0)
        SAY(&title, " a%" PRIu32, shape[SHAPE_ADAPTERS]);
    append_unless(&title, label[LABEL_DTYPE], "f32");
    if (strcmp(label[LABEL_ADAPTER_DTYPE], "f32") != 0)
        SAY(&title, " %s-adapter", label[LABEL_ADAPTER_DTYPE]);
    append_unless(&title, label[LABEL_CACHE], "warm");
    append_unless(&title, label[LABEL_DETAILS], "");
    append_unless(&title, label[LABEL_DEVICE], "cpu");
    append_unless(&title, label[LABEL_LAUNCH], "");
    return title;
}

bool export_rows_add(struct export_rows *list, const struct saved_row *row, struct error *error)
{
    struct timed_row timed = measured(row);
    const double shape[SHAPE_COUNT] = {row->in,    row->out,     row->rank,
                                       row->batch, row->threads, fmax(row->adapters, 0)};
    for (enum shape_part part = 0; part < SHAPE_COUNT; part++) {
        if (!(shape[part] <= UINT32_MAX))
            return FAIL(error, "a size of %g is too large: correct that cell", shape[part]);
        timed.shape[part] = (uint32_t)shape[part];
    }
    timed.labels = labels_share(&list->label_pool, row, error);
    if (!timed.labels)
        return false;
    struct timed_row *const rows = array_make_room(list->rows, list->count, sizeof timed);
    if (!rows)
        return FAIL(error, "out of memory: compare fewer rows at once");
    list->rows = rows;
    list->rows[list->count++] = timed;
    return true;
}

static int order_numbers(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int order_runs(const struct timed_row *a, const struct timed_row *b)
{
    const int order = timed_row_order(a, b, LABEL_VERSION);
    return order ? order : order_numbers(a->run, b->run);
}

static int order_timings(const void *left, const void *right)
{
    const struct timed_row *const a = left, *const b = right;
    const int order = order_runs(a, b);
    return order ? order : order_numbers(a->line, b->line);
}

/* Runs that started in the same second are matched by `occurrence`, their order in the file. */
static const struct timed_row *find_baseline(struct row_span in_case, const struct timed_row *row,
                                             size_t occurrence)
{
    struct labels labels = *row->labels;
    struct timed_row wanted = *row;
    labels.of[LABEL_IMPL] = labels.of[LABEL_BASELINE];
    wanted.labels = &labels;
    size_t low = 0;
    for (size_t high = in_case.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (order_runs(&in_case.first[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    low += occurrence;
    return low < in_case.count && order_runs(&in_case.first[low], &wanted) == 0
               ? &in_case.first[low]
               : NULL;
}

static void link_baselines(struct timed_row *rows, size_t count)
{
    for (size_t i = 0, occurrence = 0; i < count; i++) {
        struct timed_row *const row = &rows[i];
        occurrence = i > 0 && order_runs(row - 1, row) == 0 ? occurrence + 1 : 0;
        const struct timed_row *const baseline =
            timed_row_is_baseline(row)
                ? NULL
                : find_baseline((struct row_span){rows, count}, row, occurrence);
        if (!baseline)
            continue;
        row->baseline_calls = baseline->calls;
        row->has_baseline_calls = true;
        row->value[BASIS_MEDIANS] = row->value[BASIS_TIME] - baseline->value[BASIS_TIME];
        row->standard_error[BASIS_MEDIANS] =
            hypotf(row->standard_error[BASIS_TIME], baseline->standard_error[BASIS_TIME]);
    }
}

/* Without this, a file that was concatenated twice would count as two runs that agree exactly. */
static bool is_copy(const struct timed_row *row, const struct timed_row *kept, size_t count)
{
    enum { MOST_RUNS_IN_A_SECOND = 64 };
    for (size_t i = count; i-- > 0 && count - i <= MOST_RUNS_IN_A_SECOND;) {
        if (order_runs(&kept[i], row) != 0)
            return false;
        if (kept[i].fingerprint == row->fingerprint && kept[i].labels == row->labels)
            return true;
    }
    return false;
}

void export_rows_finish(struct export_rows *list)
{
    struct timed_row *const rows = list->rows;
    if (list->count == 0)
        return;
    qsort(rows, list->count, sizeof *rows, order_timings);
    for (struct row_span rest = {rows, list->count}; rest.count > 0;) {
        const struct row_span in_case = row_span_take(&rest, LABEL_IMPL);
        link_baselines(rows + (in_case.first - rows), in_case.count);
    }
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!is_copy(&rows[i], rows, kept))
            rows[kept++] = rows[i];
    list->copies = list->count - kept;
    list->count = kept;
}

void export_rows_free(struct export_rows *list)
{
    free(list->rows);
    tdestroy(list->label_pool, free);
    *list = (struct export_rows){0};
}
