/* Full results by case index, kept in an unnamed temporary file to save memory. */
#ifndef FEATURES_SWEEP_SPOOL_H
#define FEATURES_SWEEP_SPOOL_H

#include "engine/result.h"

/* Zeroed means empty. It holds pointers, so only the process that wrote it can read it. */
struct spool {
    bool is_open;
    int descriptor;
};

bool spool_put(struct spool *spool, const struct case_result *result, struct error *error);

/* False for a case that was not stored, or only partly. */
bool spool_get(const struct spool *spool, size_t index, struct case_result *result);
void spool_close(struct spool *spool);

#endif
