/* What a report of several cases concludes from them all. */
#ifndef FEATURES_RUN_SUMMARY_H
#define FEATURES_RUN_SUMMARY_H

#include "engine/plan.h"
#include "engine/result.h"
#include "report/print.h"
#include "report/wording.h"

/* Zeroed means empty. */
struct run_summary {
    size_t cases, failed, doubtful;
    bool has_own_kernels;
    struct remark legend; /* what each row runs */

    /* Of the figures that the cases' answers give. */
    struct figure_range {
        size_t count;
        struct range_end {
            double value;
            struct case_title title;
        } least, most;
    } overheads, speedups;
};

void run_summary_add(struct run_summary *summary, const struct case_result *result);

/* Also says what the rows are. A single case needs no conclusion besides its answer. */
void run_summary_print(struct printer *printer, const struct run_summary *summary);

#endif
