/* Measures the GPU's peak arithmetic rate and memory bandwidth. */
#ifndef CUDA_CEILINGS_H
#define CUDA_CEILINGS_H

#include "cuda/module.h"

/* Takes a few seconds, and up to 1 GiB of the card's memory. */
bool ceilings_measure(struct cuda_ceilings *ceilings, struct error *error);

#endif
