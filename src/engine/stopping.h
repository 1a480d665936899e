/* When a case has been measured for long enough. */
#ifndef ENGINE_STOPPING_H
#define ENGINE_STOPPING_H

#include "engine/result.h"

/*
 * Why a case is to end after this round, or STOP_RUNNING. It goes on past its time, though not past
 * its sample cap, while a limit cannot be judged and none has failed.
 */
enum stop stopping_decide(const struct case_result *result);

/* The most samples that a variant may take, or 0 for any number. */
size_t stopping_sample_cap(const struct sampling_rules *rules);

#endif
