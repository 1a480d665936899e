/* Numbers as printf writes them, several times sooner: an export may have millions. */
#ifndef IO_DECIMAL_H
#define IO_DECIMAL_H

#include <stdint.h>

enum { DECIMAL_SIZE = 24 };

void decimal_write_count(char text[DECIMAL_SIZE], uint64_t count);

/* As "%.6g". */
void decimal_write_real(char text[DECIMAL_SIZE], double value);

#endif
