#include "workloads/catalog.h"

#include "base/text.h"

#define LIST_WORKLOAD(name) &name##_workload,

static const struct workload *const catalog[DEVICE_COUNT][MAX_WORKLOADS + 1] = {
    [DEVICE_CPU] = {EACH_CPU_WORKLOAD(LIST_WORKLOAD)},
    [DEVICE_CUDA] = {EACH_GPU_WORKLOAD(LIST_WORKLOAD)},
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
