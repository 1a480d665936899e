#include "tui/view.h"

extern const struct view live_view;
extern const struct view sweep_view;

const struct view *const views[] = {
    &live_view,
    &sweep_view,
    NULL,
};
