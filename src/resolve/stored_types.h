/* Without --dtype and --adapter-dtype, the files choose the number types. */
#ifndef RESOLVE_STORED_TYPES_H
#define RESOLVE_STORED_TYPES_H

#include "options/options.h"

/*
 * Gives the plan the model, if its layers differ in type, and the commonest type of the adapted
 * ones. Refuses a stored type that no row has a kernel for. A server runs the weights themselves.
 */
bool stored_types_choose(struct options *options, struct error *error);

#endif
