#include "workloads/providers/openblas/library.h"

#include <cblas.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/path.h"
#include "base/sizes.h"
#include "base/text.h"
#include "config.h"

#define BLAS_PTHREAD_PACKAGES "libopenblas0-pthread (Debian, Ubuntu) or openblas-threads (Fedora)"

struct blas {
    void *library;
    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_sgemv) *sgemv;
    __typeof__(cblas_sger) *sger;
    __typeof__(cblas_sdot) *sdot;
    __typeof__(cblas_saxpy) *saxpy;
    __typeof__(cblas_sscal) *sscal;
    __typeof__(openblas_get_num_threads) *get_num_threads;
    __typeof__(openblas_set_num_threads) *set_num_threads;
    int (*setaffinity)(int thread, size_t size, cpu_set_t *cpus); /* only in a pthread build */
    __typeof__(openblas_get_corename) *get_corename;
    __typeof__(openblas_get_config) *get_config;
    __typeof__(openblas_get_parallel) *get_parallel;
};

static bool bind_all(struct blas *blas, struct error *error)
{
    const struct {
        const char *name;
        void *slot;
    } symbols[] = {
        {"cblas_sgemm", &blas->sgemm},
        {"cblas_sgemv", &blas->sgemv},
        {"cblas_sger", &blas->sger},
        {"cblas_sdot", &blas->sdot},
        {"cblas_saxpy", &blas->saxpy},
        {"cblas_sscal", &blas->sscal},
        {"openblas_get_num_threads", &blas->get_num_threads},
        {"openblas_set_num_threads", &blas->set_num_threads},
        {"openblas_setaffinity", &blas->setaffinity},
        {"openblas_get_corename", &blas->get_corename},
        {"openblas_get_config", &blas->get_config},
        {"openblas_get_parallel", &blas->get_parallel},
    };
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        const void *const address = dlsym(blas->library, symbols[i].name);
        if (!address && symbols[i].slot != &blas->setaffinity)
            return FAIL(error, "OpenBLAS lacks %s: install one that is built with CBLAS",
                        symbols[i].name);
        memcpy(symbols[i].slot, &address, sizeof address);
    }
    return true;
}

/*
 * Fedora names its pthread, OpenMP and serial builds apart. Elsewhere any may have the plain name.
 */
static void *load_library(struct error *error)
{
    static const char *const names[] = {"libopenblasp.so.0", "libopenblas.so.0",
                                        "libopenblaso.so.0"};
    char cause[256] = "";
    for (size_t i = 0; i < (OPENBLAS_LIBDIR[0] ? 2 : 1) * COUNT_OF(names); i++) {
        const char *const name = names[i % COUNT_OF(names)];
        void *const library =
            dlopen(i < COUNT_OF(names) ? name : path_join(OPENBLAS_LIBDIR, name).text, RTLD_NOW);
        if (library)
            return library;
        const char *const failure = dlerror();
        if (!*cause && !strstr(failure, strerror(ENOENT)))
            text_copy(cause, sizeof cause, failure);
    }
    if (*cause)
        error_format(error, "cannot load OpenBLAS (%s): install it again, or raise `ulimit -v`",
                     cause);
    else
        error_format(error, "cannot load OpenBLAS: install " BLAS_PTHREAD_PACKAGES);
    return NULL;
}

/* A kernel that these lists lack is newer than they are, and counts as strong. */
static bool is_weak(const char *core, enum loraprof_isa best)
{
    static const char *const avx2_cores[] = {"Haswell", "Zen", "Excavator"};
    static const char *const older_cores[] = {
        "Generic",   "Unknown",    "Katmai",      "Coppermine",  "Northwood",    "Prescott",
        "Banias",    "Atom",       "Core2",       "Penryn",      "Dunnington",   "Nehalem",
        "Athlon",    "Opteron",    "Barcelona",   "Nano",        "Opteron_SSE3", "Bobcat",
        "Bulldozer", "Piledriver", "Steamroller", "Sandybridge",
    };
    for (size_t i = 0; i < COUNT_OF(avx2_cores); i++)
        if (strcasecmp(core, avx2_cores[i]) == 0)
            return best == LORAPROF_ISA_AVX512;
    for (size_t i = 0; i < COUNT_OF(older_cores); i++)
        if (strcasecmp(core, older_cores[i]) == 0)
            return best == LORAPROF_ISA_AVX512 || best == LORAPROF_ISA_AVX2;
    return false;
}

static bool load(struct blas *blas, struct error *error)
{
    blas->library = load_library(error);
    return blas->library && bind_all(blas, error);
}

/*
 * On a CPU that it does not know, OpenBLAS falls back to a kernel that is several times slower. It
 * is then loaded again, and told which one to use, unless the user has named one.
 */
static bool load_with_best_kernel(struct blas *blas, struct error *error)
{
    const enum loraprof_isa best = loraprof_isa_best();
    const char *const named = getenv("OPENBLAS_CORETYPE");
    if (named && !*named)
        unsetenv("OPENBLAS_CORETYPE");
    if (!load(blas, error))
        return false;
    if (getenv("OPENBLAS_CORETYPE") || !is_weak(blas->get_corename(), best))
        return true;
    dlclose(blas->library);
    setenv("OPENBLAS_CORETYPE", best == LORAPROF_ISA_AVX512 ? "SkylakeX" : "Haswell", true);
    const bool is_loaded = load(blas, error);
    unsetenv("OPENBLAS_CORETYPE");
    return is_loaded;
}

struct blas *blas_open(struct error *error)
{
    /* OpenBLAS reads these as it loads. An OpenMP build heeds only the second. */
    setenv("OPENBLAS_NUM_THREADS", "1", true);
    setenv("OMP_NUM_THREADS", "1", true);
    /* An idle thread of its pool then spins for 2^20 cycles: about as long as our own. */
    setenv("OPENBLAS_THREAD_TIMEOUT", "20", true);

    struct blas *const blas = error_calloc(sizeof *blas, error);
    if (blas && !load_with_best_kernel(blas, error)) {
        free(blas);
        return NULL;
    }
    return blas;
}

void blas_close(struct blas *blas)
{
    free(blas);
}

const char *blas_threading(const struct blas *blas)
{
    const int kind = blas->get_parallel();
    return kind == OPENBLAS_THREAD ? "pthread" : kind == OPENBLAS_OPENMP ? "OpenMP" : "serial";
}

bool blas_is_thread_safe(const struct blas *blas)
{
    return blas->get_parallel() != OPENBLAS_SEQUENTIAL;
}

bool blas_use_threads(const struct blas *blas, const struct topology *topology, size_t count,
                      struct error *error)
{
    if (count > 1 && (blas->get_parallel() != OPENBLAS_THREAD || !blas->setaffinity))
        return FAIL(error, "this OpenBLAS cannot pin threads, so it would be a weak baseline: "
                           "drop --threads, or install " BLAS_PTHREAD_PACKAGES);
    if (count > 1 || blas->get_num_threads() > 1)
        blas->set_num_threads((int)count);
    if (blas->get_num_threads() != (int)count)
        return FAIL(error, "this OpenBLAS has %d threads at most: lower --threads",
                    blas->get_num_threads());
    /* Its last thread is the caller. The others start on the caller's CPU. */
    for (size_t thread = 0; thread + 1 < count; thread++) {
        cpu_set_t cpus = topology_cpu_set(topology, thread + 1);
        if (blas->setaffinity((int)thread, sizeof cpus, &cpus) != 0)
            return FAIL(error, "cannot pin OpenBLAS's threads: drop --threads");
    }
    return true;
}

void blas_judge_core(const char *core, enum loraprof_isa best, const char *forced_core, char *text,
                     size_t size)
{
    text[0] = '\0';
    if (!is_weak(core, best))
        return;
    text_format(text, size,
                "OpenBLAS runs its %s kernel on an %s CPU, which inflates speedups: ", core,
                best == LORAPROF_ISA_AVX512 ? "AVX-512" : "AVX2");
    if (forced_core && *forced_core)
        text_append(text, size, "unset OPENBLAS_CORETYPE");
    else
        text_append(text, size, "install a newer build, or one for this CPU");
}

void blas_describe(const struct blas *blas, struct device_facts *facts)
{
    char version[24] = "";
    sscanf(blas->get_config(), "OpenBLAS %23s", version);
    text_format(facts->blas, sizeof facts->blas, "OpenBLAS%s%s", *version ? " " : "", version);
    text_copy(facts->blas_core, sizeof facts->blas_core, blas->get_corename());
    blas_judge_core(facts->blas_core, loraprof_isa_best(), getenv("OPENBLAS_CORETYPE"),
                    facts->weak_baseline, sizeof facts->weak_baseline);
}

struct loraprof_matrix blas_matrix(const struct blas_product *product, const float *m)
{
    return product->transposed ? (struct loraprof_matrix){m, 1, product->outputs}
                               : (struct loraprof_matrix){m, product->depth, 1};
}

void blas_name_routine(const struct blas_product *product, struct variant_facts *facts)
{
    static const char *const names[ROUTINE_COUNT][2] = {
        [ROUTINE_GEMM] = {"sgemm_nt", "sgemm_nn"},
        [ROUTINE_GEMV_BY_ROW] = {"sgemv_n", "sgemv_t"},
        [ROUTINE_GEMV_BY_OUTPUT] = {"sgemv_x", "sgemv_x"},
        [ROUTINE_DOT] = {"sdot", "sdot"},
        [ROUTINE_GER] = {"sger", "sger"},
    };
    const char *name = names[product->routine][product->transposed];
    if (product->routine == ROUTINE_GEMM && product->left_transposed)
        name = product->transposed ? "sgemm_tn" : "sgemm_tt";
    text_append(facts->kernel, sizeof facts->kernel, "%s%s", facts->kernel[0] ? "+" : "", name);
}

/* A row-major operand, as CBLAS takes one. */
struct storage {
    blasint rows, columns, stride;
    blasint row_step, depth_step; /* along the product's own axes */
};

static struct storage stored_as(size_t rows, size_t depth, bool transposed, size_t stride)
{
    const blasint columns = (blasint)(transposed ? rows : depth);
    const blasint step = stride ? (blasint)stride : columns;
    return transposed ? (struct storage){(blasint)depth, columns, step, 1, step}
                      : (struct storage){(blasint)rows, columns, step, step, 1};
}

static const float *moved(const float *start, size_t count, blasint step)
{
    return start + count * (size_t)step;
}

void blas_multiply(const struct blas *blas, const struct blas_product *product, const float *left,
                   const float *m, float *result)
{
    const size_t rows = product->rows, outputs = product->outputs, depth = product->depth;
    const struct storage x = stored_as(rows, depth, product->left_transposed, product->left_stride);
    const struct storage w = stored_as(outputs, depth, product->transposed, 0);
    const enum CBLAS_TRANSPOSE x_way = product->left_transposed ? CblasTrans : CblasNoTrans;
    const blasint n = (blasint)outputs;
    const float alpha = product->scale, beta = product->accumulate;

    switch (product->routine) {
    case ROUTINE_GEMV_BY_ROW:
        for (size_t i = 0; i < rows; i++)
            blas->sgemv(CblasRowMajor, product->transposed ? CblasTrans : CblasNoTrans, w.rows,
                        w.columns, alpha, m, w.stride, moved(left, i, x.row_step), x.depth_step,
                        beta, result + i * outputs, 1);
        break;
    case ROUTINE_GEMV_BY_OUTPUT:
        for (size_t j = 0; j < outputs; j++)
            blas->sgemv(CblasRowMajor, x_way, x.rows, x.columns, alpha, left, x.stride,
                        moved(m, j, w.row_step), w.depth_step, beta, result + j, n);
        break;
    case ROUTINE_DOT:
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < outputs; j++)
                *result++ = alpha * blas->sdot((blasint)depth, moved(left, i, x.row_step),
                                               x.depth_step, moved(m, j, w.row_step), w.depth_step);
        break;
    case ROUTINE_GER:
        for (size_t k = 0; k < depth; k++)
            blas->sger(CblasRowMajor, (blasint)rows, n, alpha, moved(left, k, x.depth_step),
                       x.row_step, moved(m, k, w.depth_step), w.row_step, result, n);
        break;
    default:
        blas->sgemm(CblasRowMajor, x_way, product->transposed ? CblasNoTrans : CblasTrans,
                    (blasint)rows, n, (blasint)depth, alpha, left, x.stride, m, w.stride, beta,
                    result, n);
    }
}

/* CBLAS counts in 32 bits. */
void blas_apply(const struct blas *blas, struct loraprof_update update)
{
    for (size_t first = 0; first < update.count; first += GIB)
        blas->saxpy((blasint)size_min(GIB, update.count - first),
                    -update.learning_rate / (float)update.rows, update.gradients + first, 1,
                    update.weights + first, 1);
    memset(update.gradients, 0, update.count * sizeof(float));
}

/* sdot is several times faster than snrm2, which guards against overflow. */
void blas_normalise_rows(const struct blas *blas, size_t rows, size_t columns,
                         const float *magnitudes, float *matrix)
{
    const blasint length = (blasint)columns;
    for (size_t i = 0; i < rows; i++, matrix += columns)
        blas->sscal(length, magnitudes[i] / sqrtf(blas->sdot(length, matrix, 1, matrix, 1)), matrix,
                    1);
}
