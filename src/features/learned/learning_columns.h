/* The rows of `fuse` and `tune`. The records borrow what they are made from. */
#ifndef FEATURES_LEARNED_LEARNING_COLUMNS_H
#define FEATURES_LEARNED_LEARNING_COLUMNS_H

#include "features/fusion/fusion.h"
#include "features/tune/tuner.h"
#include "report/case_columns.h"

struct fusion_rows {
    const struct device_facts *facts;
    const struct fusion *fusions;
    size_t count;
};

struct records fusion_columns_of(const struct fusion_rows *rows);
void fusion_columns_name(struct record *record);

struct step_rows {
    const struct device_facts *facts;
    const struct tuner_step *steps;
    size_t count;
};

struct records step_columns_of(const struct step_rows *rows);
void step_columns_name(struct record *record);

#endif
