/* The tuner's record of its steps, and of the settings that they lead to. */
#ifndef FEATURES_TUNE_LOG_H
#define FEATURES_TUNE_LOG_H

#include "features/tune/tuner.h"

/* On the tuner's case, from its settings to these. */
struct tuner_step tuner_step_to(const struct tuner *tuner, const char *knob,
                                const struct tunables *after);

__attribute__((format(printf, 4, 5))) void tuner_log(struct tuner *tuner, struct tuner_step step,
                                                     enum step_status status, const char *format,
                                                     ...);

/* Marks the kept steps of the tuning's case, from this place in the log on. */
void tuner_mark_undone(struct tuner *tuner, const struct tuning *tuning, size_t from);

void tuner_store(struct tuner *tuner, const struct tuning *tuning);

#endif
