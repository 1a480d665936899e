/* The size of an update B A, and how much of its rank it uses. B A itself is never formed. */
#ifndef FEATURES_CHECK_SPECTRUM_H
#define FEATURES_CHECK_SPECTRUM_H

#include "model/read/module_update.h"

#define USED_RANK_SHARE 0.9

struct spectrum {
    double squares;   /* ‖B A‖² */
    size_t used_rank; /* the fewest singular values whose squares hold USED_RANK_SHARE of that */
};

/* The update's values must be finite. Fails only for lack of memory. */
bool spectrum_measure(const struct module_update *update, const struct loraprof_context *context,
                      struct spectrum *spectrum, struct error *error);

#endif
