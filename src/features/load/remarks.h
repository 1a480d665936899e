/* The sentences about a load, for the printed report and the screen. */
#ifndef FEATURES_LOAD_REMARKS_H
#define FEATURES_LOAD_REMARKS_H

#include "features/load/checks.h"
#include "model/adapter.h"
#include "report/remarks.h"

/* A mix by its name, and otherwise every type that a tensor has, as "q6_k+q4_k". */
struct remark load_types(const struct load_spec *spec);

/* What was measured, and what its words mean. */
const char *load_caveat(const struct load_spec *spec);

/* As "Qwen2.5-0.5B in q8_0, random weights, rank 16 on 168 modules, 1 thread, avx2". */
struct remark load_title(const struct load_result *result);

/* A row's name: its number of adapters or "none"; in the convoy test, "convoy" or "alone". */
struct quantity load_row_name(const struct load_spec *spec, size_t row);

struct remark load_remark_on_traffic(const struct load_result *result);

/* Whether the adapter changed the server's text, and what makes the two sides unlike. */
struct remark load_remark_on_sides(const struct load_result *result);

struct remark load_remark_on_failures(const struct load_result *result);

/* Why percentiles are unknown, and what kept the load from being as it was asked for. */
struct remark load_remark_on_limits(const struct load_result *result);

struct remark load_remark_on_dora(const struct adapter *adapter);

/* Memory, its bandwidth, and the time to start. */
struct remark load_remark_on_memory(const struct load_result *result);

/* What the energy covers, and what disturbed the load. */
struct remark load_remark_on_machine(const struct load_result *result);
struct remark load_remark_on_quality(const struct load_result *result);

/* One check of the convoy test, with its fix if it failed. */
struct remark load_remark_on_convoy(const struct load_result *result, enum convoy_limit limit);

#endif
