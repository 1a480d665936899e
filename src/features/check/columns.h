/* The export of `check`: a row for each module, and then the total. */
#ifndef FEATURES_CHECK_COLUMNS_H
#define FEATURES_CHECK_COLUMNS_H

#include "features/check/adapter_check.h"
#include "io/record.h"

/* They borrow the check. */
struct records check_records(const struct adapter_check *check);

#endif
