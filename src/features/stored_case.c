#include "features/stored_case.h"

#include "engine/plan.h"
#include "workloads/catalog.h"

struct stored_case stored_case_read(struct state_record *record)
{
    struct stored_case stored;
    state_text(record, "workload", stored.workload, sizeof stored.workload);
    state_text(record, "gpu", stored.gpu.text, sizeof stored.gpu.text);
    stored.dtype = (enum dtype)state_choice(record, "dtype", dtype_names, DTYPE_COUNT);
    stored.adapter_dtype =
        json_object_get(record->json, "adapter_dtype")
            ? (enum adapter_dtype)state_choice(record, "adapter_dtype", adapter_dtype_names,
                                               ADAPTER_DTYPE_COUNT)
            : ADAPTER_F32;
    stored.cache =
        (enum cache_mode)state_choice(record, "cache", cache_mode_names, CACHE_MODE_COUNT);
    stored.threads = state_size(record, "threads", 1, MAX_THREADS, 0);
    stored.isa_cap = state_isa(record, "isa_cap");
    stored.rank = state_size(record, "rank", 0, MAX_RANK, 0);

    size_t index;
    struct error ignored;
    if (!*stored.workload)
        record->bad_key = "workload";
    else if (!catalog_find(*stored.gpu.text ? DEVICE_CUDA : DEVICE_CPU, stored.workload, &index,
                           &ignored))
        record->is_unknown = true;
    return stored;
}

json_t *stored_case_write(const struct stored_case *stored, json_t *rest)
{
    json_t *const record = json_pack(
        "{s:s, s:s, s:s, s:I, s:s, s:I, s:s*, s:s*}", "workload", stored->workload, "dtype",
        dtype_name(stored->dtype), "cache", cache_mode_names[stored->cache], "threads",
        (json_int_t)stored->threads, "isa_cap", loraprof_isa_name(stored->isa_cap), "rank",
        (json_int_t)stored->rank, "gpu", *stored->gpu.text ? stored->gpu.text : NULL,
        "adapter_dtype",
        stored->adapter_dtype == ADAPTER_F32 ? NULL : adapter_dtype_names[stored->adapter_dtype]);
    if (json_object_update_new(record, rest) == 0)
        return record;
    json_decref(record);
    return NULL;
}
