/* The rows of `fuse`, `tune` and `model`. The records borrow what they are made from. */
#ifndef FORMATS_ADVICE_COLUMNS_H
#define FORMATS_ADVICE_COLUMNS_H

#include "advice/fusion/fusion.h"
#include "advice/model/report.h"
#include "advice/tuner/tuner.h"
#include "formats/columns.h"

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

/* For each side, the group's lines and then their total. */
struct model_rows {
    const struct device_facts *facts;
    const struct model_cost *cost;
    size_t group;
    const struct budgets *budgets;
};

struct records model_columns_of(const struct model_rows *rows);
void model_columns_name(struct record *record);

#endif
