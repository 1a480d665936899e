#include "features/check/check_row.h"

#include <math.h>

#include "base/sizes.h"
#include "base/text.h"

/* How far a survival may be from 1 for `merged`, and from 0 for `not_merged`, beyond its noise. */
#define MERGED_TOLERANCE 0.15
#define ABSENT_TOLERANCE 0.01

/* Enough that none of many thousand modules is misjudged by chance. */
#define DEVIATIONS 4.5

const char *const merge_verdict_names[MERGE_VERDICT_COUNT] = {
    "", "merged", "not_merged", "too_weak", "too_strong", "other_base"};

struct check_row check_row_named(const char *name)
{
    struct check_row row = {.least_rank = SIZE_MAX, .least_used = SIZE_MAX};
    text_copy(row.name, sizeof row.name, name);
    for (enum tried_way way = 0; way < TRIED_WAYS; way++)
        row.least_kept[way] = NAN;
    return row;
}

void check_row_add(struct check_row *sum, const struct check_row *row)
{
    sum->count += row->count;
    sum->least_rank = size_min(sum->least_rank, row->least_rank);
    sum->most_rank = size_max(sum->most_rank, row->most_rank);
    sum->least_used = size_min(sum->least_used, row->least_used);
    sum->most_used = size_max(sum->most_used, row->most_used);
    for (enum check_sum i = 0; i < SUM_COUNT; i++)
        sum->sums[i] += row->sums[i];
    for (enum tried_way way = 0; way < TRIED_WAYS; way++)
        sum->least_kept[way] = fmin(sum->least_kept[way], row->least_kept[way]);
    for (enum module_flaw flaw = 0; flaw < FLAW_COUNT; flaw++)
        sum->flaws[flaw] += row->flaws[flaw];
    for (enum merge_verdict verdict = 0; verdict < MERGE_VERDICT_COUNT; verdict++)
        sum->verdicts[verdict] += row->verdicts[verdict];
}

static double ratio(const struct check_row *row, size_t above, enum check_sum below)
{
    return row->sums[below] > 0 ? row->sums[above] / row->sums[below] : (double)NAN;
}

double check_row_rms(const struct check_row *row)
{
    return sqrt(ratio(row, SUM_LOW_RANK, SUM_VALUES));
}

double check_row_relative_size(const struct check_row *row)
{
    return sqrt(ratio(row, SUM_ON_BASE, SUM_BASE));
}

double check_row_survival(const struct check_row *row)
{
    return ratio(row, SUM_FOUND, SUM_COMPARED);
}

double check_row_noise(const struct check_row *row)
{
    const double survival = check_row_survival(row);
    const double squares = ratio(row, SUM_CHANGED, SUM_COMPARED) - survival * survival;
    return squares < 0 ? 0 : sqrt(squares);
}

double check_row_foreign(const struct check_row *row)
{
    return sqrt(ratio(row, SUM_FOREIGN, SUM_UNDER));
}

double check_row_kept(const struct check_row *row, enum tried_way way)
{
    return ratio(row, SUM_FIRST_KEPT + (size_t)way, SUM_TRIED);
}

bool check_row_has_other_base(const struct check_row *row)
{
    return row->flaws[FLAW_OTHER_SHAPE] + row->flaws[FLAW_FAR_FROM_BASE] > 0 ||
           row->sums[SUM_FOREIGN] > row->sums[SUM_EXPLAINED];
}

/* How far rounding may have moved the survival. */
static double margin_of(const struct check_row *row)
{
    return (DEVIATIONS * sqrt(row->sums[SUM_VARIANCE]) + row->sums[SUM_BIAS]) /
           row->sums[SUM_COMPARED];
}

bool check_row_is_rounded_in_16_bits(const struct check_row *row)
{
    const double survival = check_row_survival(row);
    return survival < 1 &&
           survival >= check_row_kept(row, TRIED_16_BITS) - MERGED_TOLERANCE - margin_of(row);
}

enum merge_verdict check_row_judge(const struct check_row *row)
{
    const double survival = check_row_survival(row), margin = margin_of(row);
    const bool may_be_whole = fabs(survival - 1) <= MERGED_TOLERANCE + margin;
    const bool may_be_absent = survival <= ABSENT_TOLERANCE + margin;
    if (isnan(survival) || (may_be_whole && may_be_absent))
        return MERGE_UNKNOWN;
    if (may_be_whole || may_be_absent)
        return may_be_whole ? MERGE_MERGED : MERGE_NOT_MERGED;
    return survival < 1 ? MERGE_TOO_WEAK : MERGE_TOO_STRONG;
}
