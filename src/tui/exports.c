#include "tui/exports.h"

#include "report/case_columns.h"
#include "tui/pane.h"

static bool write_summary(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    const struct case_rows rows = {&pane->facts, &pane->snapshot.result,
                                   &pane->form.options.budgets};
    return exporter_write(exporter, columns_of(&rows), error);
}

static bool write_buckets(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    return exporter_write(exporter, plots_buckets(&pane->snapshot), error);
}

static bool write_series(const struct pane *pane, struct exporter *exporter, struct error *error)
{
    const struct case_series series = {&pane->snapshot, &pane->sensors};
    return exporter_write(exporter, plots_series(&series), error);
}

const struct export_kind summary_export = {"summary", "a row for each variant, as from `run`",
                                           write_summary};
const struct export_kind buckets_export = {"buckets", "the histograms of the newest case",
                                           write_buckets};
const struct export_kind series_export = {"time series", "its latency, CV, speedup and sensors",
                                          write_series};
