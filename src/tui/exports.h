/* The exports that every measuring view offers, of its running or last case. */
#ifndef TUI_EXPORTS_H
#define TUI_EXPORTS_H

#include "tui/view.h"

extern const struct export_kind summary_export, buckets_export, series_export;

#endif
