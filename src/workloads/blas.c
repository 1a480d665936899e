#include "workloads/blas.h"

#include <cblas.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"
#include "config.h"

#define LIBRARY "libopenblas.so.0"

struct blas {
    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_sgemv) *sgemv;
    __typeof__(cblas_sger) *sger;
    __typeof__(cblas_sdot) *sdot;
    __typeof__(openblas_get_corename) *get_corename;
    __typeof__(openblas_get_config) *get_config;
    __typeof__(openblas_get_parallel) *get_parallel;
};

static bool bind_all(void *library, struct blas *blas, struct error *error)
{
    const struct {
        const char *name;
        void *slot;
    } symbols[] = {
        {"cblas_sgemm", &blas->sgemm},
        {"cblas_sgemv", &blas->sgemv},
        {"cblas_sger", &blas->sger},
        {"cblas_sdot", &blas->sdot},
        {"openblas_get_corename", &blas->get_corename},
        {"openblas_get_config", &blas->get_config},
        {"openblas_get_parallel", &blas->get_parallel},
    };
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        const void *const address = dlsym(library, symbols[i].name);
        if (!address)
            return FAIL(error, LIBRARY " lacks %s: install an OpenBLAS that is built with CBLAS",
                        symbols[i].name);
        memcpy(symbols[i].slot, &address, sizeof address);
    }
    return true;
}

struct blas *blas_open(struct error *error)
{
    /* OpenBLAS reads these as it loads. An OpenMP build heeds only the second. */
    setenv("OPENBLAS_NUM_THREADS", "1", true);
    setenv("OMP_NUM_THREADS", "1", true);
    /* An idle thread of its pool then spins for 2^18 cycles, not far into the next burst. */
    setenv("OPENBLAS_THREAD_TIMEOUT", "18", true);

    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library)
        library = dlopen(OPENBLAS_LIBDIR "/" LIBRARY, RTLD_NOW);
    if (!library) {
        error_format(error, "cannot load OpenBLAS (%s): install libopenblas0", dlerror());
        return NULL;
    }
    struct blas *const blas = error_calloc(sizeof *blas, error);
    if (blas && !bind_all(library, blas, error)) {
        free(blas);
        return NULL;
    }
    return blas;
}

void blas_close(struct blas *blas)
{
    free(blas);
}

bool blas_is_thread_safe(const struct blas *blas)
{
    return blas->get_parallel() != OPENBLAS_SEQUENTIAL;
}

/* A kernel that is newer than this list is given the benefit of the doubt. */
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
        text_append(text, size, "update it, or set OPENBLAS_CORETYPE=%s",
                    best == LORAPROF_ISA_AVX512 ? "SkylakeX" : "Haswell");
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

const char *blas_routine_name(const struct blas_product *product)
{
    static const char *const names[ROUTINE_COUNT][2] = {
        [ROUTINE_GEMM] = {"sgemm_nt", "sgemm_nn"},
        [ROUTINE_GEMV_BY_ROW] = {"sgemv_n", "sgemv_t"},
        [ROUTINE_GEMV_BY_OUTPUT] = {"sgemv_x", "sgemv_x"},
        [ROUTINE_DOT] = {"sdot", "sdot"},
        [ROUTINE_GER] = {"sger", "sger"},
    };
    return names[product->routine][product->transposed];
}

void blas_multiply(const struct blas *blas, const struct blas_product *product, const float *left,
                   const float *m, float *result)
{
    const size_t rows = product->rows, outputs = product->outputs, depth = product->depth;
    const struct loraprof_matrix matrix = blas_matrix(product, m);
    const blasint m_size = (blasint)rows, n = (blasint)outputs, k = (blasint)depth;
    const blasint output_step = (blasint)matrix.row_stride, k_step = (blasint)matrix.column_stride;
    const bool transposed = product->transposed;
    const blasint stored_rows = transposed ? k : n, stored_columns = transposed ? n : k;
    const float alpha = product->scale, beta = product->accumulate;

    switch (product->routine) {
    case ROUTINE_GEMV_BY_ROW:
        for (size_t i = 0; i < rows; i++)
            blas->sgemv(CblasRowMajor, transposed ? CblasTrans : CblasNoTrans, stored_rows,
                        stored_columns, alpha, m, stored_columns, left + i * depth, 1, beta,
                        result + i * outputs, 1);
        break;
    case ROUTINE_GEMV_BY_OUTPUT:
        for (size_t j = 0; j < outputs; j++)
            blas->sgemv(CblasRowMajor, CblasNoTrans, m_size, k, alpha, left, k,
                        m + j * matrix.row_stride, k_step, beta, result + j, n);
        break;
    case ROUTINE_DOT:
        for (size_t i = 0; i < rows; i++)
            for (size_t j = 0; j < outputs; j++)
                result[i * outputs + j] =
                    alpha * blas->sdot(k, left + i * depth, 1, m + j * matrix.row_stride, k_step);
        break;
    case ROUTINE_GER:
        for (size_t step = 0; step < depth; step++)
            blas->sger(CblasRowMajor, m_size, n, alpha, left + step, k,
                       m + step * matrix.column_stride, output_step, result, n);
        break;
    default:
        blas->sgemm(CblasRowMajor, CblasNoTrans, transposed ? CblasNoTrans : CblasTrans, m_size, n,
                    k, alpha, left, k, m, stored_columns, beta, result, n);
    }
}
