/* The rows that `inspect` exports. */
#ifndef FEATURES_INSPECT_COLUMNS_H
#define FEATURES_INSPECT_COLUMNS_H

#include "io/record.h"
#include "model/adapter.h"

struct records layer_rows_of_model(const struct model *model);
struct records layer_rows_of_adapter(const struct adapter *adapter);

#endif
