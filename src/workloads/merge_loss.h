/* What merging into 16-bit or quantised weights keeps of an adapter, over all its modules. */
#ifndef WORKLOADS_MERGE_LOSS_H
#define WORKLOADS_MERGE_LOSS_H

#include "workloads/merge_trial.h"
#include "workloads/operands/real_module.h"
#include "workloads/problem.h"

/* Of a random adapter's s B A over W, unless the user says. */
#define ASSUMED_ADAPTER_SIZE 0.05

/* A way to merge is lossy where some module keeps less than this. */
#define LEAST_SURVIVAL 0.5

/* Which of the user's modules are judged. */
enum loss_scope { LOSS_OF_SHAPE, LOSS_OF_ADAPTER, LOSS_NOT_WANTED };

struct merge_loss {
    /* Both survivals and `kl` are the worst of any module. The rest is of the one named below. */
    struct merge_outcome worst;
    char worst_module[96]; /* that has the least `survival` */

    size_t modules;       /* of the user's that were judged; 0 for a random adapter */
    size_t lossy_modules; /* of those, by `survival` */
    size_t real_modules;  /* of those, on the base's own weights */
    bool is_whole_adapter, is_size_assumed, is_scale_assumed, omits_dora;
    const char *cannot_merge; /* as in struct adapter */
};

#define UNKNOWN_MERGE_LOSS ((struct merge_loss){.worst = UNKNOWN_MERGE_OUTCOME})

/*
 * Stays unknown in f32, and where the user's adapter has no tensors for the case, unless the
 * problem states an adapter's size. Fails if the adapter's file cannot be read.
 */
bool merge_loss_measure(const struct problem *problem, const struct real_module *real,
                        enum loss_scope scope, struct merge_loss *loss, struct error *error);

#endif
