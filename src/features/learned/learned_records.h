/* The records of the two state files. docs/files.md describes them. */
#ifndef FEATURES_LEARNED_LEARNED_RECORDS_H
#define FEATURES_LEARNED_LEARNED_RECORDS_H

#include "io/state_file.h"

extern const struct state_kind history_state; /* of a struct experience */
extern const struct state_kind tunings_state; /* of a struct tunings */

#endif
