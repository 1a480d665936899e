/*
 * Runs a load on a thread of its own. From option to output:
 *
 *   load_plan    turns the options into a load_spec for each load of a sweep
 *   load         opens the spec's target (target.h), and runs the generator against it
 *   generator    sends the requests (traffic.h), times the tokens, and pairs the sides
 *   load_result  holds the figures, which checks, report, remarks and columns present
 *
 * The decoder_ files are one target: our own decoder. server/ is the other: the user's server.
 */
#ifndef FEATURES_LOAD_LOAD_H
#define FEATURES_LOAD_LOAD_H

#include "features/load/load_result.h"
#include "features/load/target.h"

struct load;

/* Initialises `result`. If the load is refused or cannot start: NULL, and `result` says why. */
struct load *load_start(const struct load_spec *spec, struct load_host host,
                        struct load_result *result);

/* Readable when there is a new result: about ten times a second. */
int load_descriptor(const struct load *load);

/* Copies the newest result, if it has not been read. The last one has the phase LOAD_ENDED. */
bool load_read(struct load *load, struct load_result *result);

/* Never waits. The load soon ends as LOAD_INTERRUPTED. */
void load_cancel(struct load *load);

/* Cancels, and waits for the thread. NULL is fine. */
void load_close(struct load *load);

#endif
