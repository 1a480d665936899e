/* Parses the value of --budget. */
#ifndef OPTIONS_BUDGETS_H
#define OPTIONS_BUDGETS_H

#include "report/budget.h"

/* Adds a list such as "p99<2ms,memory<1GiB", which may also name a latency class or a set. */
bool budgets_parse(const char *text, struct budgets *budgets, struct error *error);

#endif
