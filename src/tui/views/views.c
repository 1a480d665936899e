#include "tui/view.h"

extern const struct view live_view, sweep_view, machine_view;

const struct view *const views[] = {
    &live_view,
    &sweep_view,
    &machine_view,
    NULL,
};
