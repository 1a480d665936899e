#include "workloads/providers/ggml/library.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/sizes.h"
#include "base/text.h"
#include "kernels/cpu.h"
#include "workloads/providers/foreign_threads.h"

#define HOW_TO_NAME "give --ggml the folder of a llama.cpp or Ollama that has libggml-base.so"

/* The matches of a pattern under a folder, whose own name is no pattern. Call globfree(). */
static glob_t files_in(const char *folder, const char *pattern)
{
    char whole[2 * PATH_MAX + 64] = "";
    glob_t found = {0};
    for (; *folder; folder++)
        text_append(whole, sizeof whole, "%s%c", strchr("*?[{\\", *folder) ? "\\" : "", *folder);
    text_append(whole, sizeof whole, "/%s", pattern);
    glob(whole, GLOB_BRACE, NULL, &found);
    return found;
}

/* Ollama's comes before `lib`, where another program's may lie. */
static bool find_under(const char *folder, bool is_ollama, struct path *base)
{
    glob_t found = files_in(folder, is_ollama ? "{.,../lib/ollama,lib/ollama}/libggml-base.so*"
                                              : "{.,lib,lib64,bin,build/bin,lib/ollama,../lib,"
                                                "../lib64,../lib/*-linux-gnu,../lib/ollama}/"
                                                "libggml-base.so*");
    const bool has_one = found.gl_pathc > 0 && realpath(found.gl_pathv[0], base->text);
    globfree(&found);
    return has_one;
}

static bool find_beside(const char *program, struct path *base)
{
    const char *folders = getenv("PATH");
    for (size_t length; folders && *folders; folders += length + (folders[length] == ':')) {
        struct path link, real;
        length = strcspn(folders, ":");
        text_format(link.text, sizeof link.text, "%.*s/%s", (int)length, folders, program);
        if (folders[0] == '/' && access(link.text, X_OK) == 0 && realpath(link.text, real.text) &&
            find_under(path_folder(real.text).text, strcmp(program, "ollama") == 0, base))
            return true;
    }
    return false;
}

static bool find_base(const char *folder, struct path *base, struct error *error)
{
    if (!*folder)
        return find_beside("llama-server", base) || find_beside("ollama", base) ||
               FAIL(error, "no llama-server or ollama on PATH has ggml's libraries beside "
                           "it: " HOW_TO_NAME);
    if (access(folder, F_OK) == 0 &&
        find_under(path_is_folder(folder) ? folder : path_folder(folder).text,
                   strcmp(basename(folder), "ollama") == 0, base))
        return true;
    return FAIL(error,
                "%.200s has no ggml: " HOW_TO_NAME ", or build one with -DBUILD_SHARED_LIBS=ON",
                folder);
}

/* A package may have a build for each level of CPU, which gives itself 0 where it cannot run. */
static void *open_best_for_cpu(const struct path *base, const struct topology *topology)
{
    glob_t found =
        files_in(path_folder(base->text).text, "{.,../bin,ggml/backends*}/libggml-cpu*.so*");
    void *best = NULL;
    int best_score = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        void *const library = foreign_open(found.gl_pathv[i], RTLD_NOW | RTLD_LOCAL, topology);
        int (*score)(void);
        const int own = !library                                              ? 0
                        : foreign_bind(library, &score, "ggml_backend_score") ? score()
                                                                              : 1;
        best = own > best_score ? library : best;
        best_score = int_max(own, best_score);
    }
    globfree(&found);
    return best;
}

static bool has(void *library, const char *feature)
{
    char name[64];
    int (*ask)(void);
    text_format(name, sizeof name, "ggml_cpu_has_%s", feature);
    return foreign_bind(library, &ask, name) && ask();
}

static const char *weakness_of(void *library)
{
    const unsigned cpu = cpu_features();
    if (cpu & CPU_AVX2 && !has(library, "avx2"))
        return has(library, "avx") ? "it is built without AVX2" : "it is built without any AVX";
    if (cpu & CPU_AVX512 && !has(library, "avx512"))
        return "it is built without AVX-512";
    if (cpu & (CPU_AVX_VNNI | CPU_AVX512_VNNI) && !has(library, "avx_vnni") &&
        !has(library, "avx512_vnni"))
        return "it is built without VNNI";
    return cpu & CPU_NEON_DOT && !has(library, "dotprod") ? "it is built without NEON's dot product"
                                                          : NULL;
}

/* Old builds, and Ollama's, state no version. */
static void describe_build(void *library, struct ggml *ggml)
{
    static const char *const widest[] = {"avx512", "avx2", "avx", "sve", "neon", "ssse3", "sse3"};
    static const char *const extras[][2] = {{"avx512_vnni", "vnni"},
                                            {"avx512_bf16", "bf16"},
                                            {"amx_int8", "amx"},
                                            {"dotprod", "dot"},
                                            {"matmul_int8", "i8mm"}};
    const char *(*version)(void);
    const char *const stated = foreign_bind(library, &version, "ggml_version") ? version() : NULL;
    size_t level = 0;
    while (level < COUNT_OF(widest) && !has(library, widest[level]))
        level++;
    text_format(ggml->build, sizeof ggml->build, "%.12s %s", stated ? stated : "unversioned",
                level < COUNT_OF(widest) ? widest[level] : "generic");
    for (size_t i = 0; i < COUNT_OF(extras); i++)
        if (has(library, extras[i][0]) || (i == 0 && has(library, "avx_vnni")))
            text_append(ggml->build, sizeof ggml->build, " %s", extras[i][1]);
    text_sanitize(ggml->build);
    ggml->weakness = weakness_of(library);
}

/* Without OpenMP, its threads take the CPUs of the thread that starts them. */
static void start_threads(void *library, const struct topology *topology, size_t count,
                          struct ggml *ggml)
{
    enum { MOST_PARAMETER_BYTES = 16384 };
    _Alignas(max_align_t) char parameters[MOST_PARAMETER_BYTES] = "";
    cpu_set_t own, others;
    sched_getaffinity(0, sizeof own, &own);
    CPU_ZERO(&others);
    for (size_t i = 1; i < count; i++)
        CPU_SET((size_t)topology->cpus[i].number, &others);
    foreign_pin_openmp(library, topology, count);
    ggml->threadpool_params_init(parameters, (int)count);
    if (count > 1)
        sched_setaffinity(0, sizeof others, &others);
    ggml->pool = ggml->threadpool_new(parameters);
    sched_setaffinity(0, sizeof own, &own);
    ggml->backend_cpu_set_n_threads(ggml->backend, (int)count);
    ggml->backend_cpu_set_threadpool(ggml->backend, ggml->pool);
}

static void discard_log(int level, const char *text, void *context)
{
    (void)level, (void)text, (void)context;
}

static const char *bind_all(void *library, struct ggml *ggml)
{
#define SLOT(result, name, parameters) {&ggml->name, "ggml_" #name},
    const struct {
        void *slot;
        const char *name;
    } functions[] = {GGML_FUNCTIONS(SLOT)};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (!foreign_bind(library, functions[i].slot, functions[i].name))
            return functions[i].name;
    return NULL;
}

ggml_decoder *ggml_find_decoder(const struct ggml *ggml, const char *type)
{
    char name[64];
    ggml_decoder *decoder;
    text_format(name, sizeof name, "dequantize_row_%s", type);
    return foreign_bind(ggml->library, &decoder, name) ? decoder : NULL;
}

bool ggml_load(const char *folder, const struct topology *topology, size_t threads,
               struct ggml *ggml, struct error *error)
{
    struct path base;
    if (!find_base(folder, &base, error))
        return false;
    /* Or a failed assertion would start a debugger. */
    setenv("GGML_NO_BACKTRACE", "1", true);
    if (!foreign_open(base.text, RTLD_NOW | RTLD_GLOBAL, topology))
        return FAIL(error, "cannot load ggml (%.300s): " HOW_TO_NAME, dlerror());
    void *const library = open_best_for_cpu(&base, topology);
    if (!library)
        return FAIL(error, "no libggml-cpu beside %.250s loads on this CPU: " HOW_TO_NAME,
                    base.text);
    const char *const lacking = bind_all(library, ggml);
    if (lacking)
        return FAIL(error, "the ggml at %.250s has no %s: give --ggml one from 2025 or later",
                    base.text, lacking);
    ggml->library = library;
    ggml->log_set(discard_log, NULL);
    ggml->backend = ggml->backend_cpu_init();
    if (!ggml->backend)
        return FAIL(error, "the ggml at %.250s cannot start its CPU back end: give --ggml another",
                    base.text);
    ggml->device = ggml->backend_get_device(ggml->backend);
    struct ggml_buffer_type **(*list_extra)(void *);
    const void *const address = ggml->backend_reg_get_proc_address(
        ggml->backend_dev_backend_reg(ggml->device), "ggml_backend_dev_get_extra_bufts");
    memcpy(&list_extra, &address, sizeof address);
    ggml->repacking = list_extra ? list_extra(ggml->device) : NULL;
    describe_build(library, ggml);
    start_threads(library, topology, threads, ggml);
    return true;
}
