/* What `tune` prints and exports. */
#ifndef FEATURES_TUNE_REPORT_H
#define FEATURES_TUNE_REPORT_H

#include "features/tune/tuner.h"
#include "report/case_columns.h"
#include "report/print.h"

/* What was printed last, so that headings are not repeated. Zeroed means nothing. */
struct tune_report {
    size_t cases; /* 1 + the index of the case whose observation was printed last */
    struct case_title title;
};

/* Prints the tuner's newest steps, and then the heading of a case that it has just observed. */
void tune_print_progress(struct printer *printer, struct tune_report *report,
                         const struct tuner *tuner, const struct tuner_step *steps, size_t count);

/* What each setting that was tried is good for. */
void tune_print_settings(struct printer *printer, const struct tuner *tuner);

/* The settings that are kept for the tuner's cases, or why there are none. */
void tune_print_summary(struct printer *printer, const struct tuner *tuner, bool is_saved);

/* Only for a plugin. */
struct remark tune_say_how_to_keep(const struct tuner *tuner);

/* All kept settings, as C initialisers. Returns how many there are. */
size_t tune_print_kept(struct printer *printer, const struct tunings *tunings);

struct step_rows {
    const struct device_facts *facts;
    const struct tuner_step *steps;
    size_t count;
};

/* The records borrow `rows`. */
struct records step_columns_of(const struct step_rows *rows);

#endif
