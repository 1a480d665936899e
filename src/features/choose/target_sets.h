/* The usual sets of layers to adapt, under the names that PEFT takes for one model. */
#ifndef FEATURES_CHOOSE_TARGET_SETS_H
#define FEATURES_CHOOSE_TARGET_SETS_H

#include "model/read/model_source.h"

enum { MAX_TARGET_SETS = 3 };

struct target_set {
    const char *title;
    char *targets; /* as for --targets; on the heap */
    struct adapter adapter;
};

struct target_sets {
    size_t count;
    struct target_set list[MAX_TARGET_SETS]; /* from the smallest up */
};

/*
 * Those of the usual sets that the model has, or only `own` unless that is NULL. Free them even
 * after a failure.
 */
bool target_sets_open(struct target_sets *sets, const struct model *model, const char *own,
                      struct error *error);
void target_sets_free(struct target_sets *sets);

/*
 * Python that makes its LoraConfig, for free(); NULL for lack of memory. An alpha of 0 is twice the
 * rank.
 */
char *target_set_config(const struct target_set *set, const struct model *model, size_t rank,
                        double alpha, bool rslora);

#endif
