/* What --model, --adapter and --targets mean for a plan. */
#ifndef OPTIONS_MODEL_OPTIONS_H
#define OPTIONS_MODEL_OPTIONS_H

#include "options/options.h"

/*
 * Once the table's rows are parsed, loads the model and the adapter. The plan's sizes become those
 * of the adapted layers, or else of the model's blocks, and its ranks the adapter's unless --rank
 * was given. Of several ranks, the adapter takes the first.
 */
bool model_options_apply(struct options *options, bool dim_given, bool rank_given,
                         struct error *error);

/* Makes the workload `dora`, if the adapter is DoRA's and nothing else asks for `layer`. */
void model_options_prefer_dora(struct options *options);

#endif
