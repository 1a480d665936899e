/* Whether to fuse a layer's adapter, keep it separate, or merge it into the weights. */
#ifndef FEATURES_FUSION_DECISION_H
#define FEATURES_FUSION_DECISION_H

#include "report/merge_loss.h"

/* A difference of less than this share of the total time decides nothing. */
#define PRACTICAL_MARGIN 0.01

enum choice { CHOICE_FUSE, CHOICE_SEPARATE, CHOICE_MERGE, CHOICE_UNDECIDED };

enum merging {
    MERGING_LOSES, /* or is not known, or cannot be done */
    MERGING_TIES,  /* it makes no practical difference */
    MERGING_MAY_PAY,
    MERGING_PAYS,
    MERGING_HARMS, /* it may pay, but loses too much of the adapter */
};

/* All that the choice of merging needs, for any number of calls. */
struct merge_costs {
    struct estimate merge_ns;
    struct estimate saving_ns; /* per call, once merged */
    double merged_call_ns;
    enum merge_way way;
};

struct decision {
    enum choice choice;
    enum choice unmerged; /* the choice if merging is ruled out */
    enum merging merging;
    char headline[96]; /* as "MERGE at 1000 calls per adapter" */

    /* Whole sentences, the most important first. */
    size_t reason_count;
    char reasons[9][256];
    char caveat[64]; /* the merge loss in brief, for a narrow panel; or empty */

    struct estimate benefit; /* 1 - fused time / separate time */
    struct merge_costs costs;
    bool saving_is_estimate;    /* from the adapter timed alone, as the layer's noise hides it */
    struct estimate break_even; /* calls; INFINITY where merging may never pay */

    struct merge_loss loss; /* unknown where merging does not round */

    /* Estimates, by choice, of the time for all the calls. Merging's includes merge_ns. */
    double total_ns[CHOICE_UNDECIDED];
};

/* True for a case that timed every row that a decision needs, including `adapter` and `merge`. */
bool decision_applies(const struct case_result *result);

/* Measures nothing, so it can be called again with other `calls`. The case may still be running. */
void decision_make(const struct case_result *result, uint64_t calls, struct decision *decision);

/* The same, with the benefit that fusing must exceed in place of MARGIN_BENEFIT. */
void decision_make_over(const struct case_result *result, uint64_t calls, double threshold,
                        struct decision *decision);

/* PAIRED_MARGIN, the least speedup that counts as faster, expressed as a benefit. */
#define MARGIN_BENEFIT (1 - 1 / (1 + PAIRED_MARGIN))

/* Fuse if the whole interval is over the threshold, and keep separate if it is all under. */
enum choice decision_choose_unmerged(struct estimate benefit, double threshold);
struct estimate decision_benefit(struct estimate speedup);

/* What an adapter adds to a call. */
struct adapter_cost {
    struct estimate ns;
    bool is_estimate; /* its value is the adapter timed alone, as the layer's noise hides it */
};

/* The interval always comes from the paired rounds, so more noise never makes it narrower. */
struct adapter_cost decision_adapter_cost(const struct variant_result *base,
                                          const struct variant_result *adapted,
                                          const struct variant_result *alone);

/* Calls, or INFINITY where merging may never pay. */
struct estimate decision_break_even(struct estimate merge_ns, struct estimate saving_ns);

/* As "120 calls (95 to 160)". Its interval must be finite. */
struct remark decision_break_even_text(struct estimate calls);

/* The share of the total time for `calls` that merging saves, after paying for the merge. */
struct estimate decision_merge_gain(const struct merge_costs *costs, uint64_t calls);

/* Merging pays if that gain is above zero for certain, and at least PRACTICAL_MARGIN. */
enum merging decision_judge_merging(const struct merge_costs *costs, uint64_t calls);

/* "fuse", "separate", "merge" or "undecided". */
const char *choice_name(enum choice choice);

/* Says whether fusing pays. */
void decision_explain_fusing(struct estimate benefit, double threshold, char *text, size_t size);

#endif
