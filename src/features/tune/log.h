/* The tuner's log of steps. */
#ifndef FEATURES_TUNE_LOG_H
#define FEATURES_TUNE_LOG_H

#include "features/tune/tuner.h"

/* A step from the current case's settings to `after`. */
struct tuner_step tuner_step_to(const struct tuner *tuner, const char *knob,
                                const struct tunables *after);

__attribute__((format(printf, 4, 5))) void tuner_log(struct tuner *tuner, struct tuner_step step,
                                                     enum step_status status, const char *format,
                                                     ...);

/* Marks the kept steps of the tuning's case as undone, from this index of the log on. */
void tuner_mark_undone(struct tuner *tuner, const struct tuning *tuning, size_t from);

void tuner_store(struct tuner *tuner, const struct tuning *tuning);

#endif
