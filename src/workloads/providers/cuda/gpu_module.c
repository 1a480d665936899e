#include "workloads/providers/cuda/gpu_module.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/installation.h"
#include "base/text.h"
#include "base/thread.h"

static bool find_module(struct path *path)
{
    const char *const named = getenv(GPU_MODULE_VARIABLE);
    if (named && *named) {
        text_copy(path->text, sizeof path->text, named);
        return true;
    }
    *path = installation_module(CUDA_MODULE_FILE);
    return access(path->text, F_OK) == 0;
}

const struct cuda_module *gpu_module_load(struct error *error)
{
    struct path path;
    if (!find_module(&path)) {
        error_format(error, "this build has no " CUDA_MODULE_FILE ": install the CUDA toolkit, so "
                            "that configure finds nvcc, then configure and build again");
        return NULL;
    }
    void *const library = dlopen(path.text, RTLD_NOW | RTLD_NODELETE);
    if (!library) {
        error_format(error, "cannot load the GPU module (%s): install what it names", dlerror());
        return NULL;
    }
    const struct cuda_module *const module = dlsym(library, CUDA_MODULE_SYMBOL);
    dlclose(library);
    if (module && module->version == CUDA_MODULE_VERSION)
        return module;
    error_format(error, "%s is not this version's GPU module: build and install them together",
                 path.text);
    return NULL;
}

struct inquiry {
    struct cuda_device device;
    struct error *error;
    bool answered;
};

static void *inquire(void *argument)
{
    struct inquiry *const inquiry = argument;
    const struct cuda_module *const module = gpu_module_load(inquiry->error);
    inquiry->answered = module && module->describe(&inquiry->device, inquiry->error);
    return NULL;
}

bool gpu_describe(struct device_facts *facts, struct error *error)
{
    /* CUDA's own threads inherit this one's mask, and so leave signals to the main thread. */
    struct inquiry inquiry = {.error = error};
    pthread_t thread;
    if (!thread_start(&thread, "cuda", inquire, &inquiry, error))
        return false;
    pthread_join(thread, NULL);
    if (!inquiry.answered)
        return false;
    *facts = (struct device_facts){0};
    text_copy(facts->processor, sizeof facts->processor, inquiry.device.name);
    text_format(facts->blas, sizeof facts->blas, "cuBLAS %s", inquiry.device.cublas_version);
    text_format(facts->blas_core, sizeof facts->blas_core, "sm_%u", inquiry.device.capability);
    return true;
}

struct gpu_key gpu_key_of(const struct workload *workload, const struct problem *problem)
{
    struct gpu_key key = {""};
    if (workload->device != DEVICE_CPU)
        text_format(key.text, sizeof key.text, "%s, %s launch", problem->details.gpu,
                    launch_names[problem->launch]);
    return key;
}

void gpu_measure_limits(struct gpu_limits *limits)
{
    struct error ignored;
    struct cuda_device device;
    struct cuda_ceilings ceilings;
    const struct cuda_module *const module = gpu_module_load(&ignored);
    if (module && module->describe(&device, &ignored) &&
        module->measure_ceilings(&ceilings, &ignored))
        *limits = (struct gpu_limits){ceilings, device.l2_bytes};
}
