/* When a case has been measured for long enough. */
#ifndef ENGINE_STOPPING_H
#define ENGINE_STOPPING_H

#include "engine/result.h"

/*
 * Why a case is to end after this round, or STOP_RUNNING. It goes on past its time, though not past
 * its sample cap, while a limit cannot be judged and none has failed.
 */
enum stop stopping_decide(const struct case_result *result);

/* Whether a comparison needs no more rounds; or where it does not exist, the row's own time. */
bool stopping_has_settled(const struct case_result *result, const struct variant_result *row,
                          enum versus versus);

/* The most samples that a variant may take, or 0 for any number. */
size_t stopping_sample_cap(const struct sampling_rules *rules);

#endif
