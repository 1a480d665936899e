/* What the table and the screen say of a load. */
#ifndef FEATURES_LOAD_REMARKS_H
#define FEATURES_LOAD_REMARKS_H

#include "features/load/checks.h"
#include "report/remarks.h"

/* As "Qwen2.5-0.5B in q8_0 with random weights, rank 16, 1 thread, avx2". It is no sentence. */
struct remark load_title(const struct load_spec *spec);

/* A row's name: its number of adapters or "none"; in the convoy test, "convoy" or "alone". */
struct quantity load_row_name(const struct load_spec *spec, size_t row);

struct remark load_remark_on_traffic(const struct load_spec *spec);

/* What the row's adapters cost, and how sure that is. */
struct remark load_remark_on_cost(const struct load_result *result, size_t row);

/* Why percentiles are unknown, and what kept the load below its concurrency or its rate. */
struct remark load_remark_on_limits(const struct load_result *result);

/* Memory, its bandwidth, and the time to start. */
struct remark load_remark_on_memory(const struct load_result *result);

/* What the energy covers, and what disturbed the load. */
struct remark load_remark_on_machine(const struct load_result *result);
struct remark load_remark_on_quality(const struct load_result *result);

/* One check of the convoy test, with its fix if it failed. */
struct remark load_remark_on_convoy(const struct load_result *result, enum convoy_limit limit);

#endif
