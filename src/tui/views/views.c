#include "tui/view.h"

extern const struct view live_view;

const struct view *const views[] = {
    &live_view,
    NULL,
};
