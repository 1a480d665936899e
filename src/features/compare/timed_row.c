#include "features/compare/timed_row.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "report/wording.h"

/*
 * A speedup's interval allows for repeated looks at the data, so it is about six standard errors
 * wide.
 */
#define ERRORS_IN_INTERVAL 6

/* FNV-1a. */
static uint32_t hash(const void *bytes, size_t count)
{
    uint32_t state = 2166136261;
    for (size_t i = 0; i < count; i++)
        state = (state ^ ((const unsigned char *)bytes)[i]) * 16777619;
    return state;
}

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
        .run = hash(row->time_utc, strlen(row->time_utc)),
        .fingerprint = hash(&row->ns, sizeof row->ns) ^ hash(&row->speedup, sizeof row->speedup),
        .line = (uint32_t)row->line,
        .quality = quality_of(row),
    };
}

bool timed_row_read(const struct saved_row *row, struct timed_row *timed, struct error *error)
{
    *timed = measured(row);
    const double shape[SHAPE_COUNT] = {row->in,    row->out,     row->rank,
                                       row->batch, row->threads, fmax(row->adapters, 0)};
    for (enum shape_part part = 0; part < SHAPE_COUNT; part++) {
        if (!(shape[part] <= UINT32_MAX))
            return FAIL(error, "a size of %g is too large: correct that cell", shape[part]);
        timed->shape[part] = (uint32_t)shape[part];
    }
    return true;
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
    append_unless(&title, label[LABEL_CACHE], "warm");
    append_unless(&title, label[LABEL_DETAILS], "");
    append_unless(&title, label[LABEL_DEVICE], "cpu");
    append_unless(&title, label[LABEL_LAUNCH], "");
    return title;
}
