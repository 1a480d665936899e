/* Places the Live view's panels. */
#ifndef TUI_VIEWS_LIVE_LAYOUT_H
#define TUI_VIEWS_LIVE_LAYOUT_H

#include "tui/geometry.h"

enum live_panel {
    PANEL_VARIANTS,
    PANEL_LATENCY,
    PANEL_CONVERGENCE,
    PANEL_TIMELINE,
    PANEL_DECISION,
    PANEL_MACHINE,
    PANEL_WARNING,
    PANEL_EARLIER,
    PANEL_BUILDS,
    PANEL_CHECKS,
    PANEL_COUNT
};

struct layout_request {
    int variant_rows;
    int warning_rows; /* 0 without a warning */
    bool watching;
    int check_rows;
    enum advice_room { ADVICE_PLAIN, ADVICE_WORDY, ADVICE_BUILDS } advice;
};

/* The panels tile the room. One that does not fit is left as it is, or made empty. */
void layout_live(struct rect room, struct layout_request request, struct rect *panels);

#endif
