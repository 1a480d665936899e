/*
 * A kernel of your own, for `loraprof --plugin FILE.so`. Define `loraprof_plugin`, below.
 *
 * Every matrix is row-major, dense f32, and 64-byte aligned: x is batch x in, y is batch x out,
 * W is out x in, A is rank x in and B is out x rank. Each case runs in a process of its own, so
 * nothing needs to be freed.
 */
#ifndef LORAPROF_PLUGIN_H
#define LORAPROF_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LORAPROF_PLUGIN_VERSION 1

struct loraprof_case {
    size_t in, out, rank, batch;
    float scale; /* s */
    const float *a, *b;
    const float *w; /* NULL in the forward workload */
    void *state;    /* state_bytes() long and 64-byte aligned; zeroed until prepare() */
    size_t thread_index, thread_count;
};

typedef void loraprof_kernel(const struct loraprof_case *problem, const float *x, float *y);

/* Give `version` and one kernel or both. The rest may stay zero. */
struct loraprof_plugin {
    uint32_t version; /* LORAPROF_PLUGIN_VERSION */
    const char *name; /* for the table's `kernel` column */

    loraprof_kernel *forward; /* y += s (x A^T) B^T */
    loraprof_kernel *layer;   /* y = x W^T + s (x A^T) B^T */

    /*
     * The size of `state`, for packed weights and scratch, and the untimed step that fills it. With
     * a cold cache there are many copies of the weights, and each has its own state.
     */
    size_t (*state_bytes)(const struct loraprof_case *problem);
    bool (*prepare)(const struct loraprof_case *problem);

    /*
     * If set, each of --threads calls the kernel for its share. Otherwise one thread does it all.
     */
    bool splits_work;
};

extern __attribute__((visibility("default"))) const struct loraprof_plugin loraprof_plugin;

#ifdef __cplusplus
}
#endif

#endif
