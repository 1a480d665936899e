/* What is timed beside a layer only to inform advice: the adapter by itself, and a merge. */
#ifndef WORKLOADS_OPS_LINEAR_PROBES_H
#define WORKLOADS_OPS_LINEAR_PROBES_H

#include "workloads/ops/linear.h"

#define LINEAR_PROBES(on_request)                                                                    \
    {"adapter",                                                                                      \
     "the adapter alone",                                                                            \
     IMPL_PROBE,                                                                                     \
     .is_on_request = (on_request),                                                                  \
     .uses = USES_LONE_ADAPTER,                                                                      \
     .call = linear_call_lone_adapter},                                                              \
        {"openblas-adapter",    "the adapter alone on OpenBLAS", IMPL_PROBE,                         \
         .is_on_request = true, .uses = USES_LONE_PLAIN_ADAPTER, .call = linear_call_lone_openblas}, \
    {                                                                                                \
        "merge", "one merge", IMPL_PROBE, .is_on_request = (on_request),                             \
                                          .uses = USES_MERGED_WEIGHTS | USES_PACKED_ADAPTER,         \
                                          .call = linear_call_merge                                  \
    }

void linear_call_lone_adapter(void *operands, const struct variant *variant);
void linear_call_lone_openblas(void *operands, const struct variant *variant);
void linear_call_merge(void *operands, const struct variant *variant);

/* linear_verify(), for a workload that has these. */
bool linear_verify_with_probes(void *operands, const struct variant *variant,
                               struct mismatch *mismatch, struct error *error);

#endif
