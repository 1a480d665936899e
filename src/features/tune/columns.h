/* The export of `tune`. The records point into the rows that they are made from. */
#ifndef FEATURES_TUNE_COLUMNS_H
#define FEATURES_TUNE_COLUMNS_H

#include "features/tune/tuner.h"
#include "report/case_columns.h"

struct step_rows {
    const struct device_facts *facts;
    const struct tuner_step *steps;
    size_t count;
};

struct records step_columns_of(const struct step_rows *rows);

#endif
