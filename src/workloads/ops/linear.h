/* The operands of a linear layer with an adapter, which `forward`, `layer` and `dora` share. */
#ifndef WORKLOADS_OPS_LINEAR_H
#define WORKLOADS_OPS_LINEAR_H

#include "workloads/operands/packed.h"
#include "workloads/providers/openblas/matmul.h"
#include "workloads/providers/ours.h"
#include "workloads/providers/plugin/plugins.h"
#include "workloads/verify/row_check.h"

/* For an implementation's `uses`. Only what some variant uses is made. */
enum {
    USES_PLAIN_WEIGHTS = 1 << 0,
    USES_PACKED_WEIGHTS = 1 << 1,
    USES_MERGED_WEIGHTS = 1 << 2,
    USES_PLAIN_ADAPTER = 1 << 3,
    USES_PACKED_ADAPTER = 1 << 4,
    USES_LONE_ADAPTER = 1 << 5, /* as cold when run alone as it is when run after W */
    USES_LONE_PLAIN_ADAPTER = 1 << 6,
    USES_GAINS = 1 << 7,
    USES_PLUGIN_ADAPTER = 1 << 8,
    USES_PLUGIN_WEIGHTS = 1 << 9,

    USES_WEIGHTS =
        USES_PLAIN_WEIGHTS | USES_PACKED_WEIGHTS | USES_MERGED_WEIGHTS | USES_PLUGIN_WEIGHTS,
    USES_ADAPTER = USES_PLAIN_ADAPTER | USES_PACKED_ADAPTER | USES_LONE_ADAPTER |
                   USES_LONE_PLAIN_ADAPTER | USES_PLUGIN_ADAPTER,
    USES_PLAIN_LAYER = USES_PLAIN_WEIGHTS | USES_PLAIN_ADAPTER,
    USES_PACKED_LAYER = USES_PACKED_WEIGHTS | USES_PACKED_ADAPTER,
};

/* Rounded ones use W and x as our kernels round them, and exist only where they do. */
enum linear_answer {
    ANSWER_BARE,
    ANSWER_ADAPTED,
    ANSWER_ROUNDED_BARE,
    ANSWER_ROUNDED_ADAPTED,
    ANSWER_ROUNDED_MERGED,
    ANSWER_COUNT
};

struct linear {
    const struct setup *setup;
    unsigned uses;
    bool adds_to_y; /* the adapter's product is added to y, not to x Wᵀ */

    struct ring x, y, narrow, rounded_x, gains; /* one copy each */
    struct ring real; /* A and B as read from the user's file, if there is one */
    bool is_real;
    struct baseline w, a, b, lone_a, lone_b;
    struct plugins plugins;
    struct packed weights, merged, adapter, lone_adapter;
    struct tuned tuned;
    struct reference answers[ANSWER_COUNT];
    struct row_check merge_check;
    struct mismatch merge_mismatch; /* of the merge that made the merged weights */
};

/* The hooks of struct workload. */
void linear_lay_out(void *operands, const struct setup *setup, struct arena *arena);
bool linear_prepare(void *operands, struct error *error);
void linear_draw_inputs(void *operands);
bool linear_verify(void *operands, const struct variant *variant, struct mismatch *mismatch,
                   struct error *error);
void linear_describe(const void *operands, const struct variant *variant,
                     struct variant_facts *facts);
void linear_release(void *operands);

void linear_lay_out_adapter(struct linear *linear, struct arena *arena);
bool linear_prepare_adapter(struct linear *linear, struct error *error);
struct reference_adapter linear_plain_adapter(const struct linear *linear);

/* Compares what y holds now with what the given operands should make. */
struct mismatch linear_compare(const struct linear *linear, unsigned uses);

/* Merges into the first copy of the merged weights, and compares the result. */
struct mismatch linear_check_merge(struct linear *linear, const struct loraprof_settings *settings);

/* Calls for the tables. */
void linear_call_dense(void *operands, const struct variant *variant);
void linear_call_openblas_adapter(void *operands, const struct variant *variant);
void linear_call_openblas_layer(void *operands, const struct variant *variant);
void linear_call_tuned_adapter(void *operands, const struct variant *variant);
void linear_call_base(void *operands, const struct variant *variant);
void linear_call_fused(void *operands, const struct variant *variant);
bool linear_time_plugin(void *operands, const struct variant *variant, const struct burst *burst,
                        double *sample_ns, struct error *error);

/* On the next copy of the given weights: y += s (x Aᵀ) Bᵀ; y = x Wᵀ; W += s B A. */
void linear_add_adapter(struct linear *linear, const struct variant *variant,
                        struct packed *adapter);
void linear_add_plain_adapter(struct linear *linear, struct baseline *a, struct baseline *b);
void linear_multiply(struct linear *linear, const struct variant *variant, struct packed *weights);
void linear_merge(struct linear *linear, const struct loraprof_settings *settings);

/* Multiplies y by DoRA's gains, if there are any. */
void linear_apply_gains(const struct linear *linear);

#endif
