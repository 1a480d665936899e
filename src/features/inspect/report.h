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

struct inspected {
    const struct model *model;
    const struct adapter *adapter;
};

/* The adapter's modules, or if it has none, the model's layers. They borrow `inspected`. */
struct records inspect_records(const struct inspected *inspected);

#endif
