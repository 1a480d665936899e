/* What the tuner's two files share: tuner.c runs the cases, and tuner_search.c the knobs of one. */
#ifndef ADVICE_TUNER_STEPS_H
#define ADVICE_TUNER_STEPS_H

#include "advice/tuner/tuner.h"

/* On the tuner's case, from its settings to these. */
struct tuner_step tuner_step_to(const struct tuner *tuner, const char *knob,
                                const struct loraprof_settings *after);

__attribute__((format(printf, 4, 5))) void tuner_log(struct tuner *tuner, struct tuner_step step,
                                                     enum step_status status, const char *format,
                                                     ...);
void tuner_store(struct tuner *tuner, const struct tuning *tuning);
void tuner_reject(struct tuning *tuning, const struct tuner_step *step);

void search_begin(struct tuner *tuner);

/* Sets the next trials. False when the search is over. */
bool search_propose(struct tuner *tuner);

/* Judges the trials. Any that it leaves must run again. */
void search_judge(struct tuner *tuner, const struct case_result *result);

/* The settings have changed, so what was learnt against the old ones no longer holds. */
void search_rebase(struct tuner *tuner);

#endif
