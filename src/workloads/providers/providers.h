/* Every provider, and the rows that they give a workload. */
#ifndef WORKLOADS_PROVIDERS_PROVIDERS_H
#define WORKLOADS_PROVIDERS_PROVIDERS_H

#include "workloads/workload.h"

extern const struct provider openblas_provider, cublas_provider, our_provider, ggml_provider,
    torch_provider, plugin_provider;

/* In order, then NULL. */
const struct provider *provider_at(size_t index);

/* What an answer on this provider is for: a runtime, as "ggml", or else our kernels. */
static inline const char *provider_where(const struct provider *provider)
{
    return provider->is_runtime ? provider->title : "loraprof's kernels";
}

/* For the layer workload. Where it lacks a type, its rows run in f32. */
bool provider_has_dtype(const struct provider *provider, enum dtype dtype);

/* Whether it runs a model's own type of this name, which may be NULL. */
bool provider_has_stored_type(const struct provider *provider, const char *name);

/* Its own form of the workload, or NULL. */
const struct workload *provider_guest(const struct provider *provider,
                                      const struct workload *workload);

enum { MAX_WORKLOAD_ROWS = 32 };

struct workload_rows {
    size_t count;
    const struct implementation *at[MAX_WORKLOAD_ROWS];
};

/* Of every kind, with the baseline first. */
struct workload_rows workload_rows(const struct workload *workload);

/* The provider's row in this role, or NULL. Rows for one instruction set are passed over. */
const struct implementation *workload_row(const struct workload *workload,
                                          const struct provider *provider, enum row_role role);

/* The row that an export names so, or NULL. "NAME#2" is a second copy of NAME. */
const struct implementation *workload_row_named(const struct workload *workload, const char *name);

/*
 * The same provider's row without the adapter, and the one in separate passes. Either may be NULL.
 */
const struct implementation *implementation_base(const struct workload *workload,
                                                 const struct implementation *row);
const struct implementation *implementation_unfused(const struct workload *workload,
                                                    const struct implementation *row);

#endif
