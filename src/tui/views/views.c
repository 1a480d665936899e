#include "tui/view.h"

extern const struct view live_view, sweep_view, machine_view;
extern const struct view fusion_view, tune_view;

const struct view *const views[] = {
    &live_view, &sweep_view, &fusion_view, &tune_view, &machine_view, NULL,
};
