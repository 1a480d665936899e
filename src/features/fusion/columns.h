/* The export of `fuse`. The records point into the rows that they are made from. */
#ifndef FEATURES_FUSION_COLUMNS_H
#define FEATURES_FUSION_COLUMNS_H

#include "features/fusion/fusion.h"
#include "report/case_columns.h"

struct fusion_rows {
    const struct device_facts *facts;
    const struct fusion *fusion;
};

struct records fusion_columns_of(const struct fusion_rows *rows);

#endif
