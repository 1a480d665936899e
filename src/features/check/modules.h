/* Measures each of an adapter's modules: alone, on the base's weights, and in a merged model. */
#ifndef FEATURES_CHECK_MODULES_H
#define FEATURES_CHECK_MODULES_H

#include "decoder/decoder.h"
#include "decoder/progress_hook.h"
#include "features/check/check_row.h"
#include "model/read/weight_file.h"

struct module_sources {
    const struct adapter *adapter;
    const struct weight_file *base, *merged; /* either may be NULL; the second needs the first */
};

/*
 * Fills a row for each of the adapter's pairs, but for its verdict. It holds a few rows of weights
 * at a time. False with an error, which is left as it was if the hook said to stop.
 */
bool check_modules(struct module_sources sources, struct decoder_threads threads,
                   struct progress_hook hook, struct check_row *rows, struct error *error);

/* Finds a pair's weights in `file`, or says why they cannot be used. `order` is that of its B. */
enum lookup check_find_weights(struct module_sources sources, const struct weight_file *file,
                               const struct adapter_module *pair, struct matrix_layout *layout,
                               struct row_order *order, struct error *why);

#endif
