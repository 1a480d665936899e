/* The table of choices, and what the command and the screen say of it. */
#ifndef FEATURES_CHOOSE_REPORT_H
#define FEATURES_CHOOSE_REPORT_H

#include "features/choose/choose.h"
#include "report/case_columns.h"
#include "report/print.h"

#define LARGEST_MARK "*"

/* It must stay where it is while its table is in use. */
struct choice_table {
    const struct chooser *chooser;
    struct table_column columns[MAX_TABLE_COLUMNS];
};

/* Without `with_times`, it has only the columns that need no measuring. */
struct table choice_table_of(struct choice_table *table, const struct chooser *chooser,
                             bool with_times);

/* As "Llama-3.2-1B (llama): batch 1, f32, cold". */
struct remark chooser_title(const struct chooser *chooser);

/* The largest choice within the limits, or why there is none. Empty while it waits for a time. */
struct remark chooser_answer(const struct chooser *chooser);

/* What the mark and the columns mean, and what the times are for. */
struct remark chooser_legend(const struct chooser *chooser);

/* As "rank 16 on all linear". */
struct remark choice_title(const struct adapter_choice *choice);

/* For free(), or NULL. */
char *choice_config(const struct chooser *chooser, const struct adapter_choice *choice);

/* The figures that need no measuring, as a section of their own. */
void chooser_print_memory(struct printer *printer, const struct chooser *chooser);

/* With the LoraConfig of `selected`, unless that is NULL. */
void chooser_print(struct printer *printer, const struct chooser *chooser,
                   const struct adapter_choice *selected);

/* A row for each choice. The records borrow `rows`. */
struct choice_rows {
    const struct device_facts *facts;
    const struct chooser *chooser;
};

struct records choice_columns_of(const struct choice_rows *rows);

#endif
