/* The way to merge that keeps the adapter, and the wording of that advice. */
#ifndef REPORT_MERGE_LOSS_H
#define REPORT_MERGE_LOSS_H

#include "report/remarks.h"

enum merge_way {
    WAY_DIRECT,    /* into weights in f32 or bf16, which are then served */
    WAY_16_FIRST,  /* into the 16-bit weights, which are then quantised */
    WAY_32_FIRST,  /* the same in f32, for an update that 16 bits would round away */
    WAY_LOSSY,     /* the weights are served in bf16, which rounds too much away */
    WAY_IMPOSSIBLE /* whatever the type */
};

/* If the loss is unknown, this is the usual way for the type, and LOSS_ASSUMPTIONS says so. */
enum merge_way loss_best_way(const struct merge_loss *loss, enum dtype dtype);

/* The way as a sentence without its full stop. NULL for WAY_DIRECT and WAY_LOSSY. */
const char *merge_way_advice(enum merge_way way);

/* Whether merging into the weights as they are stored is known to keep enough. */
bool loss_allows_in_place(const struct merge_loss *loss, enum dtype dtype);

/* As "99.7%" or "19%", and within 0 and 100. */
struct quantity loss_share_text(double survival);

/* Each is whole sentences, or empty where it does not apply. */
enum loss_topic {
    LOSS_ADVICE,    /* the way to merge, and what it keeps */
    LOSS_OTHER_WAY, /* merging into weights that are already quantised */
    LOSS_MODULES,   /* which modules the figures are for */
    LOSS_ASSUMPTIONS,
    LOSS_TOPICS
};
struct remark loss_say(const struct merge_loss *loss, enum dtype dtype, enum loss_topic topic);

/* The same in one short sentence, for a narrow panel. Empty where nothing is lost. */
struct remark loss_summary(const struct merge_loss *loss, enum dtype dtype);

#endif
