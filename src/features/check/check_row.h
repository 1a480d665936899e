/*
 * What `check` found in one module, or in several together. W is the base's weights, Δ the
 * adapter's update, and E the merged model's weights less W. A figure is NaN where it is unknown.
 */
#ifndef FEATURES_CHECK_CHECK_ROW_H
#define FEATURES_CHECK_CHECK_ROW_H

#include "model/adapter.h"

enum merge_verdict {
    MERGE_UNKNOWN,
    MERGE_MERGED,
    MERGE_NOT_MERGED,
    MERGE_TOO_WEAK,
    MERGE_TOO_STRONG,
    MERGE_OTHER_BASE,
    MERGE_VERDICT_COUNT
};

/* As exports have them. The first is empty. */
extern const char *const merge_verdict_names[MERGE_VERDICT_COUNT];

/* The ways to merge that are tried on a sample of each module. */
enum tried_way { TRIED_16_BITS, TRIED_Q8_FIRST, TRIED_Q4_FIRST, TRIED_Q8, TRIED_Q4, TRIED_WAYS };

/* Each is summed over the modules that have it. */
enum check_sum {
    SUM_VALUES,     /* of Δ, in the modules that are finite */
    SUM_LOW_RANK,   /* ‖s B A‖² */
    SUM_BASE,       /* ‖W‖² */
    SUM_ON_BASE,    /* ‖Δ‖², where W was read */
    SUM_COMPARED,   /* ‖Δ‖², where E was read too; as for all those below */
    SUM_FOUND,      /* ⟨E, Δ⟩ */
    SUM_CHANGED,    /* ‖E‖² */
    SUM_FOREIGN,    /* the square of what is left of E without its part along Δ */
    SUM_EXPLAINED,  /* the most of that which rounding explains */
    SUM_UNDER,      /* ‖W‖² */
    SUM_VARIANCE,   /* that rounding gives ⟨E, Δ⟩ */
    SUM_BIAS,       /* the most that a quantiser's shrinking of W moves ⟨E, Δ⟩ */
    SUM_TRIED,      /* ‖Δ‖², where the ways to merge were tried */
    SUM_FIRST_KEPT, /* for each way: that times its survival */
    SUM_COUNT = SUM_FIRST_KEPT + TRIED_WAYS
};

enum module_flaw {
    FLAW_NOT_FINITE,
    FLAW_ZERO,
    FLAW_NO_BASE,     /* the base's weights lack it, or cannot be read */
    FLAW_NO_MERGED,   /* the merged model's cannot be read */
    FLAW_OTHER_SHAPE, /* the merged model lacks it, or has NaN there */
    FLAW_FAR_FROM_BASE,
    FLAW_COUNT
};

struct check_row {
    char name[MODULE_NAME_SIZE + 16];
    size_t count;
    size_t least_rank, most_rank, least_used, most_used;
    double sums[SUM_COUNT];
    double least_kept[TRIED_WAYS];
    size_t flaws[FLAW_COUNT]; /* counts of modules, as is the next */
    size_t verdicts[MERGE_VERDICT_COUNT];
    enum merge_verdict verdict;
    const char *finding; /* of a single module: a literal, or NULL */
};

/* It has no modules. */
struct check_row check_row_named(const char *name);
void check_row_add(struct check_row *sum, const struct check_row *row);

double check_row_rms(const struct check_row *row);           /* of s B A */
double check_row_relative_size(const struct check_row *row); /* ‖Δ‖ / ‖W‖ */
double check_row_survival(const struct check_row *row);      /* ⟨E, Δ⟩ / ‖Δ‖² */
double check_row_noise(const struct check_row *row);         /* the rest of E, over ‖Δ‖ */
double check_row_foreign(const struct check_row *row);       /* about the same, over ‖W‖ */
double check_row_kept(const struct check_row *row, enum tried_way way);

/* Whether the weights differ by more than the adapter and rounding explain. */
bool check_row_has_other_base(const struct check_row *row);

/* Whether it lacks a part of its update, and no more than a merge in 16 bits would lose. */
bool check_row_is_rounded_in_16_bits(const struct check_row *row);

/* By the survival alone. Unknown where rounding noise hides whether the update is there. */
enum merge_verdict check_row_judge(const struct check_row *row);

#endif
