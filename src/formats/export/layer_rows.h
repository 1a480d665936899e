/* The rows that `inspect` exports. */
#ifndef FORMATS_EXPORT_LAYER_ROWS_H
#define FORMATS_EXPORT_LAYER_ROWS_H

#include "formats/export/record.h"
#include "model/adapter.h"

void layer_rows_columns(struct record *record);
struct records layer_rows_of_model(const struct model *model);
struct records layer_rows_of_adapter(const struct adapter *adapter);

#endif
