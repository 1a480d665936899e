#ifndef TUI_LAYOUT_H
#define TUI_LAYOUT_H

#include "tui/geometry.h"

enum panel {
    PANEL_HEADER,
    PANEL_FIELDS,
    PANEL_WARNING,
    PANEL_VARIANTS,
    PANEL_LATENCY,
    PANEL_TIMELINE,
    PANEL_CONVERGENCE,
    PANEL_DECISION,
    PANEL_MACHINE,
    PANEL_FOOTER,
    PANEL_COUNT
};

struct layout_request {
    int width, height;
    int variant_rows;
    int warning_rows; /* 0 without a warning */
    bool watching;
};

/* The panels tile the window. One that there is no room for is empty. */
struct layout {
    struct rect panels[PANEL_COUNT];
};

struct layout layout_live(struct layout_request request);

#endif
