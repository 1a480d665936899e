/* What any view that measures can export of its running case, or else its last. */
#ifndef TUI_EXPORTS_H
#define TUI_EXPORTS_H

#include "tui/view.h"

extern const struct export_kind summary_export, buckets_export, series_export;

#endif
