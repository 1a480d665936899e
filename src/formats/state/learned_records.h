/* The records of the two state files. docs/learning.md describes them. */
#ifndef FORMATS_STATE_LEARNED_RECORDS_H
#define FORMATS_STATE_LEARNED_RECORDS_H

#include "formats/state/state_file.h"

extern const struct state_kind history_state; /* of a struct experience */
extern const struct state_kind tunings_state; /* of a struct tunings */

#endif
