#include "workloads/catalog.h"

#include "base/text.h"

static const struct workload *const catalog[DEVICE_COUNT][MAX_WORKLOADS + 1] = {
    [DEVICE_CPU] = {&forward_workload,     &layer_workload,      &dora_workload,
                    &multi_workload,       &mixed_workload,      &merge_workload,
                    &dora_merge_workload,  &backward_workload,   &apply_workload,
                    &ewc_workload,         &fisher_workload,     &cycle_workload,
                    &relu_add_workload,    &add_mul_workload,    &mul_add_workload,
                    &sigmoid_mul_workload, &tanh_scale_workload, &add_relu_mul_workload,
                    &batch_norm_workload,  &layer_norm_workload, &null_workload},
    [DEVICE_CUDA] = {&gpu_forward_workload, &gpu_layer_workload, &gpu_mixed_workload,
                     &gpu_merge_workload},
};

const struct workload *catalog_at(enum device device, size_t index)
{
    return index < MAX_WORKLOADS ? catalog[device][index] : NULL;
}

size_t catalog_count(enum device device)
{
    size_t count = 0;
    while (catalog[device][count])
        count++;
    return count;
}

bool catalog_find(enum device device, const char *name, size_t *index, struct error *error)
{
    const char *names[MAX_WORKLOADS];
    const size_t count = catalog_count(device);
    if (count == 0)
        return FAIL(error, "this build has no workloads for %s", device_names[device]);
    for (size_t i = 0; i < count; i++)
        names[i] = catalog[device][i]->name;
    return text_choose(name, names, count, "workload", index, error);
}
