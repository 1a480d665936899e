/* What `model --train` prints and exports for one step. */
#ifndef FEATURES_TRAIN_REPORT_H
#define FEATURES_TRAIN_REPORT_H

#include "features/train/memory.h"
#include "features/train/timings.h"
#include "report/case_columns.h"
#include "report/print.h"

/* `limit` is the bytes of --memory, or 0. */
struct remark train_memory_answer(const struct train_step *step, double limit);
struct remark train_memory_advice(const struct train_step *step, double limit); /* if it is over */
void train_print_memory(struct printer *printer, const struct train_step *step, double limit);
void train_print_time(struct printer *printer, const struct train_timings *timings,
                      const struct train_step *step);

/* What the memory and the time assume or leave out. */
struct remark train_memory_on_qlora(const struct train_step *step);
struct remark train_memory_caveats(const struct train_step *step);
struct remark train_time_caveats(const struct train_timings *timings,
                                 const struct train_step *step);

/* As "38% frozen weights, forward; 36% ...", largest first. Empty until it is measured. */
struct remark train_time_in_words(const struct train_time *time);

/* `median` limits the step's time, and `memory` its peak. */
struct check train_check(struct budget budget, double step_ns, double peak_bytes);

/* For each provider, a row for each part and then their total. The records borrow `rows`. */
struct train_rows {
    const struct device_facts *facts;
    const struct train_timings *timings;
    const struct train_step *step;
    const struct budgets *budgets;
};

struct records train_columns_of(const struct train_rows *rows);

#endif
