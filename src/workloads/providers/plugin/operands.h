/*
 * The operands that a case's plugins share. The weights and inputs are read-only, and all are
 * fenced, so a stray access is blamed on the plugin that made it.
 */
#ifndef WORKLOADS_PROVIDERS_PLUGIN_OPERANDS_H
#define WORKLOADS_PROVIDERS_PLUGIN_OPERANDS_H

#include "workloads/operands/fenced.h"
#include "workloads/operands/ring.h"
#include "workloads/verify/call_check.h"

/* The function of a plugin that a case calls. */
enum plugin_op { PLUGIN_FORWARD, PLUGIN_LAYER, PLUGIN_BACKWARD, PLUGIN_OP_COUNT };

extern const char *const plugin_op_names[PLUGIN_OP_COUNT];

/* Those that the case has no use for stay NULL. */
enum plugin_buffer {
    BUFFER_WEIGHTS, /* copies of A, B and then W */
    BUFFER_X,       /* windows: see call_check.h */
    BUFFER_DY,      /* likewise */
    BUFFER_Y,
    BUFFER_DX,
    BUFFER_GRADIENTS, /* copies of dA and dB, which lie as A and B do */
    BUFFER_KEPT,      /* the y of each sample of a turn in Python, to be checked after it */
    BUFFER_COUNT
};

struct plugin_operands {
    const struct setup *setup;
    enum plugin_op op;
    struct fenced buffers[BUFFER_COUNT];
    struct ring copies;        /* of the weights, and of their gradients */
    size_t b_offset, w_offset; /* in floats, within a copy */
    size_t kept_count;
};

void plugin_operands_lay_out(struct plugin_operands *operands, const struct setup *setup,
                             enum plugin_op op, struct arena *arena);

/* `w` has no data but for the layer. */
bool plugin_operands_open(struct plugin_operands *operands, struct reference_adapter adapter,
                          struct loraprof_matrix w, struct error *error);
void plugin_operands_release(struct plugin_operands *operands);

/* Gives the inputs new values. If `last_x` is not NULL, the last window of x gets those. */
void plugin_operands_draw(struct plugin_operands *operands, const float *last_x);

/* Fails if the last calls wrote beside an output. The next plugin is not blamed for that too. */
bool plugin_operands_check_bounds(const struct plugin_operands *operands, struct error *error);

/* For a crash's report: what a fault on this address means. False if it is no operand's. */
bool plugin_operands_explain_fault(const void *address, char *text, size_t size);

static inline float *plugin_buffer(const struct plugin_operands *operands, enum plugin_buffer which)
{
    return operands->buffers[which].start;
}

static inline float *plugin_window(const struct plugin_operands *operands, enum plugin_buffer which,
                                   uint64_t call)
{
    return plugin_buffer(operands, which) + call % INPUT_WINDOWS * WINDOW_STEP;
}

static inline float *plugin_copy(const struct plugin_operands *operands, enum plugin_buffer which,
                                 size_t copy)
{
    return plugin_buffer(operands, which) + copy * (operands->copies.stride / sizeof(float));
}

static inline struct loraprof_gradients plugin_gradients(const struct plugin_operands *operands,
                                                         size_t copy)
{
    float *const da = plugin_copy(operands, BUFFER_GRADIENTS, copy);
    return (struct loraprof_gradients){da, da + operands->b_offset,
                                       plugin_buffer(operands, BUFFER_DX)};
}

#endif
