/*
 * The fields that say which case a stored record is for. The fusion history and the tuned settings
 * both have them.
 */
#ifndef FEATURES_STORED_CASE_H
#define FEATURES_STORED_CASE_H

#include "io/state_file.h"
#include "workloads/providers/cuda/gpu_module.h"

struct stored_case {
    char workload[VARIANT_NAME_SIZE];
    enum dtype dtype;
    enum cache_mode cache;
    size_t threads;
    enum loraprof_isa isa_cap;
    size_t rank;
    struct gpu_key gpu;
    enum adapter_dtype adapter_dtype; /* stored only if it is not f32 */
};

struct stored_case stored_case_read(struct state_record *record);

/*
 * A record of the case's fields and then those of `rest`, which it releases. NULL without memory.
 */
json_t *stored_case_write(const struct stored_case *stored, json_t *rest);

#endif
