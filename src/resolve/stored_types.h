/* Without --dtype, a model's weights choose the number type. */
#ifndef RESOLVE_STORED_TYPES_H
#define RESOLVE_STORED_TYPES_H

#include "options/options.h"

/*
 * Gives the plan the type with kernels that is nearest to that of the adapted layers, or else of
 * the model's blocks, and lists the stand-ins. `model` goes on to time each layer in its own, and
 * `load` takes the type of the whole model. A server runs the weights themselves, so has none.
 */
bool stored_types_choose(struct options *options, struct error *error);

/* Empty if every layer is timed in the type that it is stored in. */
struct error stored_types_warning(const struct plan *plan);

#endif
