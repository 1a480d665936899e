#ifndef IO_SHEET_NUMBER_H
#define IO_SHEET_NUMBER_H

#include <stdbool.h>

/*
 * Reads a finite number as a spreadsheet shows it: 1234.5, 1.234,5, 1 234,5 or 1,2E+05. `decimal`
 * is '.' or ','. The other of the two, spaces and apostrophes may group thousands, except in
 * scientific notation, which may have either mark.
 */
bool sheet_number_read(const char *text, char decimal, double *value);

#endif
