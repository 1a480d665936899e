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
    const float *w; /* NULL but in the layer workload */
    void *state;    /* state_bytes() long and 64-byte aligned; zeroed until prepare() */
    size_t thread_index, thread_count;
};

typedef void loraprof_kernel(const struct loraprof_case *problem, const float *x, float *y);

/* Give `version`, and the kernels that you have. The rest may stay zero. */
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

#define LORAPROF_EXPORT extern __attribute__((visibility("default")))

LORAPROF_EXPORT const struct loraprof_plugin loraprof_plugin;

/* The shapes are those of A, B and x. dx is NULL without --dx. */
struct loraprof_gradients {
    float *da, *db, *dx;
};

/* dA += s (dy B)^T x;  dB += s dy^T (x A^T);  dx += s (dy B) A. dy has the shape of y. */
typedef void loraprof_backward_kernel(const struct loraprof_case *problem, const float *x,
                                      const float *dy, const struct loraprof_gradients *gradients);

/* Optional: define it for the backward workload. */
LORAPROF_EXPORT loraprof_backward_kernel loraprof_plugin_backward;

#define LORAPROF_MAX_KNOBS 8
#define LORAPROF_MAX_KNOB_VALUES 8

/*
 * A setting for `loraprof tune` to search. Before it calls any of your functions, loraprof sets
 * the variable to one of the values: the first, unless it is trying another.
 */
struct loraprof_knob {
    const char *name;
    int *variable;
    size_t value_count;
    int values[LORAPROF_MAX_KNOB_VALUES];
};

/* LORAPROF_KNOB(block, 64, 16, 256) declares the values of your `static int block`. */
// clang-format off
#define LORAPROF_KNOB(variable, ...) \
    {#variable, &(variable), sizeof((int[]){__VA_ARGS__}) / sizeof(int), {__VA_ARGS__}}
// clang-format on

/* Optional: your knobs, and then {0}. */
LORAPROF_EXPORT const struct loraprof_knob loraprof_plugin_knobs[];

#ifdef __cplusplus
}
#endif

#endif
