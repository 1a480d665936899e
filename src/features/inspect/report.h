/* What `inspect` prints and exports: a model's linear layers, or an adapter's modules. */
#ifndef FEATURES_INSPECT_REPORT_H
#define FEATURES_INSPECT_REPORT_H

#include "io/record.h"
#include "model/adapter.h"
#include "report/print.h"

void inspect_print_model(struct printer *printer, const struct model *model);

/* The model may have no layers. */
void inspect_print_adapter(struct printer *printer, const struct adapter *adapter,
                           const struct model *model);

struct records layer_rows_of_model(const struct model *model);
struct records layer_rows_of_adapter(const struct adapter *adapter);

#endif
