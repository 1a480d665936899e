/* Whether a load on our decoder fits in memory, and what would make it fit. */
#ifndef FEATURES_LOAD_DECODER_MEMORY_H
#define FEATURES_LOAD_DECODER_MEMORY_H

#include "features/load/load_plan.h"
#include "machine/memory.h"

/* Free memory, or the address space that `ulimit -v` leaves beside the load's threads. */
struct memory_room decoder_memory_room(const char *sysroot, const struct load_spec *spec);

/* Fails, with the amounts and the changes that would each make it fit, if the load does not. */
bool decoder_memory_check(const struct load_spec *spec, struct memory_room room,
                          struct error *error);

/* Fails, with the first load's refusal, if none of the plan's loads fits. */
bool decoder_memory_check_any(const struct load_plan *plan, const char *sysroot,
                              struct error *error);

#endif
