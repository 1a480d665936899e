/* A case's rows, in columns. */
#ifndef CLI_GRID_H
#define CLI_GRID_H

#include <stdio.h>

#include "engine/result.h"

/* Leaves out the least needed columns until the rows fit the width. The others fit 80. */
void grid_print(FILE *stream, const struct case_result *result, int width);

/* Prints nothing unless energy was measured. */
void grid_print_energy(FILE *stream, const struct case_result *result, int width);

#endif
