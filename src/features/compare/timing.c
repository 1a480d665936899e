#include "features/compare/timing.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

/* A speedup's interval holds however often one looks, and so spans some six standard errors. */
#define ERRORS_IN_INTERVAL 6

/* FNV-1a. */
static uint32_t hash(const void *bytes, size_t count)
{
    uint32_t state = 2166136261;
    for (size_t i = 0; i < count; i++)
        state = (state ^ ((const unsigned char *)bytes)[i]) * 16777619;
    return state;
}

/* Neighbouring samples are alike, so only rounds count as independent. */
static double independent_samples(const struct saved_row *row)
{
    return isnan(row->rounds) ? fmin(row->samples, PAIRED_MIN_ROUNDS) : row->rounds;
}

/*
 * Of the median's logarithm. A few long waits swell the standard deviation and leave the median
 * alone, so the way down to the minimum, some three deviations, stands in where that is smaller.
 */
static double median_error(const struct saved_row *row)
{
    const double cv = isnan(row->cv) ? row->ns.stddev / row->ns.median : row->cv;
    const double deviation = fmin(fabs(cv), fabs(log(row->ns.median / row->ns.min)) / 3);
    return deviation / sqrt(independent_samples(row));
}

static enum soundness soundness_of(const struct saved_row *row)
{
    if (row->stop == STOP_ERROR)
        return UNSOUND_FAILED;
    if (!isfinite(row->ns.median + median_error(row)) ||
        independent_samples(row) < PAIRED_MIN_ROUNDS)
        return UNSOUND_UNTIMED;
    if (row->thermal == THERMAL_INVALID)
        return UNSOUND_HOT;
    return row->stop == STOP_INTERRUPTED || row->stop == STOP_RUNNING ? UNSOUND_UNFINISHED : SOUND;
}

/* With the noise of the rounds alone: what varies between runs is allowed for in alarms.c. */
static struct estimate speedup_of(const struct saved_row *row)
{
    return isnan(row->speedup_rounds_low + row->speedup_rounds_high)
               ? row->speedup
               : (struct estimate){row->speedup.value, row->speedup_rounds_low,
                                   row->speedup_rounds_high};
}

static struct timing measured(const struct saved_row *row)
{
    /* An interval of no width was rounded by a spreadsheet, and its speedup with it. */
    const struct estimate speedup = speedup_of(row);
    const bool is_paired = speedup.low > 0 && speedup.high > speedup.low && speedup.value > 0;
    return (struct timing){
        .value = {is_paired ? (float)-log(speedup.value) : NAN, NAN, (float)log(row->ns.median)},
        .standard_error = {(float)(log(speedup.high / speedup.low) / ERRORS_IN_INTERVAL), NAN,
                           (float)median_error(row)},
        .rounds = (float)independent_samples(row),
        .run = hash(row->time_utc, strlen(row->time_utc)),
        .fingerprint = hash(&row->ns, sizeof row->ns) ^ hash(&row->speedup, sizeof row->speedup),
        .line = (uint32_t)row->line,
        .soundness = soundness_of(row),
    };
}

bool timing_read(const struct saved_row *row, struct timing *timing, struct error *error)
{
    *timing = measured(row);
    const double shape[EXTENT_COUNT] = {row->in,    row->out,     row->rank,
                                        row->batch, row->threads, fmax(row->adapters, 0)};
    for (enum extent extent = 0; extent < EXTENT_COUNT; extent++) {
        if (!(shape[extent] <= UINT32_MAX))
            return FAIL(error, "no case has a size of %g: mend that cell", shape[extent]);
        timing->shape[extent] = (uint32_t)shape[extent];
    }
    return true;
}

int timing_order(const struct timing *a, const struct timing *b, enum label end)
{
    for (enum extent extent = 0; extent < EXTENT_COUNT; extent++)
        if (a->shape[extent] != b->shape[extent])
            return a->shape[extent] < b->shape[extent] ? -1 : 1;
    return labels_order(a->labels, b->labels, 0, end);
}

struct timings timings_take(struct timings *rest, enum label end)
{
    struct timings taken = {rest->first, 0};
    while (taken.count < rest->count &&
           timing_order(taken.first, &taken.first[taken.count], end) == 0)
        taken.count++;
    if (taken.count > 0)
        *rest = (struct timings){rest->first + taken.count, rest->count - taken.count};
    return taken;
}

bool timing_is_baseline(const struct timing *timing)
{
    return strcasecmp(timing->labels->of[LABEL_IMPL], timing->labels->of[LABEL_BASELINE]) == 0;
}

static void append_unless(struct case_title *title, const char *word, const char *usual)
{
    if (*word && strcmp(word, usual) != 0)
        text_append(title->text, sizeof title->text, " %s", word);
}

struct case_title timing_title(const struct timing *timing)
{
    const char *const *const label = timing->labels->of;
    const uint32_t *const shape = timing->shape;
    struct case_title title;
    text_copy(title.text, sizeof title.text, label[LABEL_WORKLOAD]);
    if (shape[EXTENT_RANK] == 0)
        text_append(title.text, sizeof title.text, " %" PRIu32, shape[EXTENT_OUT]);
    else
        text_append(title.text, sizeof title.text, " %" PRIu32 "x%" PRIu32 " r%" PRIu32,
                    shape[EXTENT_IN], shape[EXTENT_OUT], shape[EXTENT_RANK]);
    text_append(title.text, sizeof title.text, " b%" PRIu32, shape[EXTENT_BATCH]);
    if (shape[EXTENT_THREADS] != 1)
        text_append(title.text, sizeof title.text, " t%" PRIu32, shape[EXTENT_THREADS]);
    if (shape[EXTENT_ADAPTERS] > 0)
        text_append(title.text, sizeof title.text, " a%" PRIu32, shape[EXTENT_ADAPTERS]);
    append_unless(&title, label[LABEL_DTYPE], "f32");
    append_unless(&title, label[LABEL_CACHE], "warm");
    append_unless(&title, label[LABEL_DETAILS], "");
    append_unless(&title, label[LABEL_DEVICE], "cpu");
    append_unless(&title, label[LABEL_LAUNCH], "");
    return title;
}
