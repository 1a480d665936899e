#include "workloads/providers/providers.h"

#include <string.h>

#include "base/sizes.h"
#include "workloads/ops/linear.h"

extern const struct provider onednn_provider;

/* A case prepares them in this order. OpenBLAS is first, since it chooses the layout of W. */
static const struct provider *const providers[] = {
    &openblas_provider, &cublas_provider, &our_provider,    &onednn_provider,
    &ggml_provider,     &torch_provider,  &plugin_provider,
};
_Static_assert(COUNT_OF(providers) <= MAX_PROVIDERS, "raise MAX_PROVIDERS");

const struct provider *provider_at(size_t index)
{
    return index < COUNT_OF(providers) ? providers[index] : NULL;
}

bool provider_has_dtype(const struct provider *provider, enum dtype dtype)
{
    return provider->linear->dtypes & 1u << dtype;
}

bool provider_has_stored_type(const struct provider *provider, const char *name)
{
    return name && provider->linear->has_stored_type && provider->linear->has_stored_type(name);
}

const struct workload *provider_guest(const struct provider *provider,
                                      const struct workload *workload)
{
    for (const struct workload *const *guest = provider->guests; guest && *guest; guest++)
        if (workload->device == DEVICE_CPU && strcmp((*guest)->name, workload->name) == 0)
            return *guest;
    return NULL;
}

static void add_own_rows(const struct workload *workload, struct workload_rows *rows)
{
    for (size_t i = 0; workload && i < workload->implementation_count; i++)
        rows->at[rows->count++] = &workload->implementations[i];
}

static void add_linear_rows(const struct workload *workload, bool for_scale,
                            struct workload_rows *rows)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        const struct linear_provider *const linear = providers[i]->linear;
        for (size_t j = 0; linear && j < linear->row_count && rows->count < MAX_WORKLOAD_ROWS;
             j++) {
            const struct implementation *const row = &linear->rows[j];
            if (row->linear_ops & workload->linear_op && (row->role == RUNS_FOR_SCALE) == for_scale)
                rows->at[rows->count++] = row;
        }
    }
}

struct workload_rows workload_rows(const struct workload *workload)
{
    struct workload_rows rows = {.count = 0};
    add_own_rows(workload, &rows);
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        add_own_rows(provider_guest(providers[i], workload), &rows);
    add_linear_rows(workload, false, &rows);
    add_linear_rows(workload, true, &rows);
    return rows;
}

const struct implementation *workload_row(const struct workload *workload,
                                          const struct provider *provider, enum row_role role)
{
    const struct workload_rows rows = workload_rows(workload);
    for (size_t i = 0; i < rows.count; i++)
        if (rows.at[i]->provider == provider && rows.at[i]->role == role &&
            rows.at[i]->kind != IMPL_ONE_ISA)
            return rows.at[i];
    return NULL;
}

const struct implementation *workload_row_named(const struct workload *workload, const char *name)
{
    const struct workload_rows rows = workload_rows(workload);
    const size_t length = strcspn(name, "#");
    for (size_t i = 0; i < rows.count; i++)
        if (strncasecmp(rows.at[i]->name, name, length) == 0 && !rows.at[i]->name[length] &&
            rows.at[i]->kind != IMPL_PLUGIN)
            return rows.at[i];
    return NULL;
}

/* A row for one instruction set has neither, since they run on the best one. */
const struct implementation *implementation_base(const struct workload *workload,
                                                 const struct implementation *row)
{
    const bool is_adapted =
        row->role == RUNS_WHOLE || row->role == RUNS_UNFUSED || row->role == RUNS_MERGED;
    return is_adapted && row->kind != IMPL_ONE_ISA
               ? workload_row(workload, row->provider, RUNS_BASE)
               : NULL;
}

const struct implementation *implementation_unfused(const struct workload *workload,
                                                    const struct implementation *row)
{
    return row->role == RUNS_WHOLE && row->kind != IMPL_ONE_ISA
               ? workload_row(workload, row->provider, RUNS_UNFUSED)
               : NULL;
}
