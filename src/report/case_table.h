/* A case's rows, in columns. */
#ifndef REPORT_CASE_TABLE_H
#define REPORT_CASE_TABLE_H

#include <stdio.h>

#include "engine/result.h"

/* Leaves out the least needed columns until the rows fit the width. The others fit 80. */
void case_table_print(FILE *stream, const struct case_result *result, int width);

/* Prints nothing unless energy was measured. */
void case_table_print_energy(FILE *stream, const struct case_result *result, int width);

#endif
