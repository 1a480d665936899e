#ifndef BENCH_SLOWED_H
#define BENCH_SLOWED_H

#include "engine/case.h"

/*
 * Makes a variant spin after each call, for a share of the time that the call took. With a share
 * of 0 it only reads the clock as the others do. It lasts until that index is slowed again.
 */
void slowed_apply(struct case_spec *spec, size_t index, double share);

/* The same, but one call in `period` pays for them all. */
void slowed_apply_rarely(struct case_spec *spec, size_t index, double share, unsigned period);

#endif
