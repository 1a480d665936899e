#include "tui/view.h"

extern const struct view live_view, sweep_view, fusion_view, tune_view, model_view, machine_view;

const struct view *const views[] = {
    &live_view, &sweep_view, &fusion_view, &tune_view, &model_view, &machine_view, NULL,
};
