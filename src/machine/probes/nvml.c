#include "machine/probes/nvml.h"

#include <dlfcn.h>
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"

enum { SUCCESS = 0, NOT_SUPPORTED = 3, NOT_FOUND = 6, FUNCTION_NOT_FOUND = 13, NO_SELECTOR = -1 };

/* A getter takes the card, perhaps a selector, and room for one or a few integers of one width. */
static const struct getter {
    const char *symbol, *older_symbol;
    int selector;
    bool is_wide;
    size_t member;
    double scale;
} getters[NVML_FIELD_COUNT] = {
    [NVML_CELSIUS] = {"nvmlDeviceGetTemperature", NULL, 0, false, 0, 1},
    [NVML_WATTS] = {"nvmlDeviceGetPowerUsage", NULL, NO_SELECTOR, false, 0, 1e-3},
    [NVML_JOULES] = {"nvmlDeviceGetTotalEnergyConsumption", NULL, NO_SELECTOR, true, 0, 1e-3},
    [NVML_SM_MHZ] = {"nvmlDeviceGetClockInfo", NULL, 1, false, 0, 1},
    [NVML_MEMORY_MHZ] = {"nvmlDeviceGetClockInfo", NULL, 2, false, 0, 1},
    [NVML_UTILISATION] = {"nvmlDeviceGetUtilizationRates", NULL, NO_SELECTOR, false, 0, 0.01},
    [NVML_USED_BYTES] = {"nvmlDeviceGetMemoryInfo", NULL, NO_SELECTOR, true, 2, 1},
    [NVML_TOTAL_BYTES] = {"nvmlDeviceGetMemoryInfo", NULL, NO_SELECTOR, true, 0, 1},
    [NVML_CLOCK_REASONS] = {"nvmlDeviceGetCurrentClocksEventReasons",
                            "nvmlDeviceGetCurrentClocksThrottleReasons", NO_SELECTOR, true, 0, 1},
};

/* nvmlGpmMetricsGet_t. Its array grows with each release, so this one has room to spare. */
struct metrics_request {
    unsigned version, count;
    void *older, *newer;
    struct {
        unsigned id;
        int status;
        double percent;
        char *names[3];
    } metrics[1024];
};

typedef int call_with_nothing(void);
typedef int call_with_pointer(void *pointer);
typedef int call_with_pointers(void *device, void *answer);
typedef int call_with_selector(void *device, int selector, void *answer);

static nvml_function *find_in(void *library, const char *symbol)
{
    void *const address = symbol && library ? dlsym(library, symbol) : NULL;
    nvml_function *function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static nvml_function *find(const struct nvml *nvml, const char *symbol)
{
    return find_in(nvml->library, symbol);
}

#define CALL(type, function, ...)                                                                  \
    ((function) ? ((type *)(function))(__VA_ARGS__) : FUNCTION_NOT_FOUND)

static const char *explain(int status)
{
    static const char *const reasons[] = {
        [NOT_SUPPORTED] = "not supported by this GPU",
        [4] = "NVML is not allowed: check the modes of /dev/nvidia*",
        [NOT_FOUND] = "NVML finds no such card: put its whole UUID in CUDA_VISIBLE_DEVICES",
        [9] = "the NVIDIA driver is not loaded: sudo modprobe nvidia",
        [FUNCTION_NOT_FOUND] = "this NVML is too old: update the NVIDIA driver",
        [15] = "the GPU fell off the bus: restart the machine",
        [18] = "NVML and the driver differ in version: restart the machine",
    };
    const bool is_listed = (size_t)status < COUNT_OF(reasons) && reasons[status];
    return is_listed ? reasons[status] : "NVML gives an error: see what nvidia-smi says";
}

static struct nvml_value failed(const char *reason)
{
    return (struct nvml_value){(double)NAN, reason};
}

/* NVML numbers the cards by bus and CUDA by speed, so only CUDA can tell which is its first. */
static bool ask_cuda(struct nvml *nvml)
{
    typedef int start(unsigned flags);
    typedef int get_device(int *device, int ordinal);
    typedef int get_bus(char *bus, int size, int device);
    typedef int get_by_bus(const char *bus, void **device);
    void *const cuda = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NODELETE);
    int device = 0;
    char bus[32] = "";
    const bool has_bus =
        CALL(start, find_in(cuda, "cuInit"), 0) == SUCCESS &&
        CALL(get_device, find_in(cuda, "cuDeviceGet"), &device, 0) == SUCCESS &&
        CALL(get_bus, find_in(cuda, "cuDeviceGetPCIBusId"), bus, sizeof bus, device) == SUCCESS;
    if (cuda)
        dlclose(cuda);
    return has_bus && CALL(get_by_bus, find(nvml, "nvmlDeviceGetHandleByPciBusId_v2"), bus,
                           &nvml->device) == SUCCESS;
}

/* CUDA takes the first entry of CUDA_VISIBLE_DEVICES, a number or a UUID, and NVML ignores that. */
static int choose_card(struct nvml *nvml, unsigned count)
{
    typedef int get_by_index(unsigned index, void **device);
    typedef int get_by_uuid(const char *uuid, void **device);
    if (count > 1 && ask_cuda(nvml))
        return SUCCESS;
    const char *const visible = getenv("CUDA_VISIBLE_DEVICES");
    char first[96];
    text_copy(first, sizeof first, visible && count > 1 ? visible : "");
    first[strcspn(first, ",")] = '\0';
    if (text_starts_with(first, "GPU-") || text_starts_with(first, "MIG-"))
        return CALL(get_by_uuid, find(nvml, "nvmlDeviceGetHandleByUUID"), first, &nvml->device);
    const unsigned long index = strtoul(first, NULL, 10);
    if (index >= count)
        return NOT_FOUND;
    return CALL(get_by_index, find(nvml, "nvmlDeviceGetHandleByIndex_v2"), (unsigned)index,
                &nvml->device);
}

static const char *find_card(struct nvml *nvml)
{
    typedef int get_name(void *device, char *name, unsigned size);
    unsigned count = 0;
    nvml_function *const start = find(nvml, "nvmlInit_v2");
    int status = start ? ((call_with_nothing *)start)() : FUNCTION_NOT_FOUND;
    nvml->is_started = status == SUCCESS;
    if (status == SUCCESS)
        status = CALL(call_with_pointer, find(nvml, "nvmlDeviceGetCount_v2"), &count);
    if (status == SUCCESS && count == 0)
        return "NVML finds no GPU: see what nvidia-smi says";
    if (status == SUCCESS)
        status = choose_card(nvml, count);
    if (status != SUCCESS)
        return explain(status);
    if (CALL(get_name, find(nvml, "nvmlDeviceGetName"), nvml->device, nvml->name,
             sizeof nvml->name) != SUCCESS)
        text_copy(nvml->name, sizeof nvml->name, "unnamed GPU");
    text_sanitize(nvml->name);
    return NULL;
}

void nvml_open(struct nvml *nvml)
{
    const char *const named = getenv(NVML_LIBRARY_VARIABLE);
    *nvml = (struct nvml){
        .library = dlopen(named && *named ? named : "libnvidia-ml.so.1", RTLD_LAZY | RTLD_NODELETE),
    };
    /* Threads that the libraries start inherit this mask, so signals go to the main thread. */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    nvml->failure = nvml->library ? find_card(nvml) : "no NVML: it comes with NVIDIA's driver";
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    for (size_t i = 0; i < NVML_FIELD_COUNT; i++) {
        nvml_function *const newest = find(nvml, getters[i].symbol);
        nvml->getters[i] = newest ? newest : find(nvml, getters[i].older_symbol);
    }
}

void nvml_close(struct nvml *nvml)
{
    for (size_t i = 0; i < COUNT_OF(nvml->samples); i++)
        if (nvml->samples[i])
            (void)CALL(call_with_pointer, find(nvml, "nvmlGpmSampleFree"), nvml->samples[i]);
    nvml_function *const stop = find(nvml, "nvmlShutdown");
    if (nvml->is_started && stop)
        ((call_with_nothing *)stop)();
    if (nvml->library)
        dlclose(nvml->library);
}

struct nvml_value nvml_read(const struct nvml *nvml, enum nvml_field field)
{
    if (nvml->failure)
        return failed(nvml->failure);
    const struct getter *const getter = &getters[field];
    nvml_function *const get = nvml->getters[field];
    union {
        uint32_t narrow[2];
        uint64_t wide[3];
    } answer = {.wide = {0}};
    const int status = getter->selector == NO_SELECTOR
                           ? CALL(call_with_pointers, get, nvml->device, &answer)
                           : CALL(call_with_selector, get, nvml->device, getter->selector, &answer);
    if (status != SUCCESS)
        return failed(explain(status));
    const uint64_t number =
        getter->is_wide ? answer.wide[getter->member] : answer.narrow[getter->member];
    return (struct nvml_value){(double)number * getter->scale, NULL};
}

/* NULL once there are two samples to compare. */
static const char *take_sample(struct nvml *nvml)
{
    void *const reused = nvml->samples[0];
    nvml->samples[0] = nvml->samples[1];
    nvml->samples[1] = reused;
    int status = SUCCESS;
    if (!reused)
        status = CALL(call_with_pointer, find(nvml, "nvmlGpmSampleAlloc"), &nvml->samples[1]);
    if (status == SUCCESS)
        status = CALL(call_with_pointers, find(nvml, "nvmlGpmSampleGet"), nvml->device,
                      nvml->samples[1]);
    const bool had_sample = nvml->has_sample;
    nvml->has_sample = status == SUCCESS;
    if (status != SUCCESS)
        return explain(status);
    return had_sample ? NULL : "waiting for a second reading";
}

void nvml_read_metrics(struct nvml *nvml, struct nvml_value values[NVML_METRIC_COUNT])
{
    const char *const failure = nvml->failure ? nvml->failure : take_sample(nvml);
    struct metrics_request request = {
        .version = 1,
        .count = NVML_METRIC_COUNT,
        .older = nvml->samples[0],
        .newer = nvml->samples[1],
        .metrics =
            {[NVML_OCCUPANCY].id = 3, [NVML_TENSOR_USE].id = 5, [NVML_BANDWIDTH_USE].id = 10},
    };
    const int outcome = failure
                            ? NOT_SUPPORTED
                            : CALL(call_with_pointer, find(nvml, "nvmlGpmMetricsGet"), &request);
    for (size_t i = 0; i < NVML_METRIC_COUNT; i++) {
        const int status = outcome == SUCCESS ? request.metrics[i].status : outcome;
        values[i] = (struct nvml_value){
            status == SUCCESS ? request.metrics[i].percent / 100 : (double)NAN,
            failure ? failure : explain(status),
        };
    }
}
